// The lines of a listing: whole MPI calls in the order in which they began, and what happens between them.
#pragma once

#include <functional>
#include <span>

#include "output/stream/trace.hpp"

namespace commtrail::listing {

struct Line {
    /// `totals` stands for calls that were counted and not stored.
    enum class Kind : uint8_t { call, enter, leave, event, totals };

    Kind kind = Kind::call;
    LocationId location = LocationId::none;
    Ticks time{};
    event::Enter call{};  ///< For a call, `busy` is its time in MPI, polls or not. None for an event.
    bool unfinished = false;
    /// What happened in the call, or the one event. A posted receive has the envelope with which it completed, unless
    /// that comes very much later.
    std::span<const Event> events{};
    Ticks end{};           ///< Of a call. For polls, it is the end of the last one.
    uint64_t counted = 0;  ///< The number of calls in totals. Their time is `call.busy`.
    bool dropped = false;  ///< Those are not short local calls, but all that --max-size or --profile has dropped.
};

/// Calls `visit` for each line of `locations`, in time order, until it returns false.
void for_each_line(Trace& trace, std::vector<LocationId> locations, const std::function<bool(const Line&)>& visit);

}  // namespace commtrail::listing
