// Follows the last events of one thread, to find the call that it is in and what that waits for.
#pragma once

#include "output/merge/journal_trace.hpp"
#include "output/stream/calls.hpp"
#include "tools/status/in_flight.hpp"
#include "tools/status/need.hpp"
#include "tools/status/status.hpp"

namespace commtrail {

/// A running rank that has waited for less than this may just have been caught between two steps.
inline constexpr double settling_seconds = 0.25;

struct ThreadTail {
    Location location;
    Activity activity = Activity::outside_mpi;
    RegionId region = RegionId::none;
    SiteId site = SiteId::none;
    Ticks since{};
    std::vector<Need> needs{};
    bool any_will_do = false;
    /// It does nothing but wait: false for a loop that polls between other work.
    bool only_waits = true;
    std::optional<event::Argument> invalid_argument{};  ///< The first one of the call that it is in.

    bool waits() const { return activity == Activity::in_call || activity == Activity::polling; }
};

/// What the events of a thread or a rank tell, and the table of open handles does not.
struct History {
    struct OnComm {
        uint64_t completed = 0;  ///< Blocking ones.
        bool is_freed = false;
    };
    /// The last call that has locked or unlocked a target.
    struct Lock {
        Ticks time{};
        bool is_held = false;
        bool exclusive = false;
    };
    tsl::robin_map<CommId, OnComm> comms;
    std::map<std::pair<WindowId, Rank>, Lock> locks;
    std::vector<event::Send> large_sends;  ///< Whose requests are open.
    bool finalizes = false;                ///< It has entered MPI_Finalize.
};

/// `thread` must have a journal.
ThreadTail follow_thread(JournalTrace& trace, const FunctionKinds& kinds, LocationId thread, Transfers& transfers,
                         History& seen);

}  // namespace commtrail
