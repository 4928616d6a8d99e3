// What the end of each journal says: the call that a thread is in, and the messages that may be in flight.
#pragma once

#include <map>

#include "output/convert/journal_trace.hpp"
#include "tools/status/status.hpp"

namespace commtrail {

/// A running rank that has waited for less than this may just have been caught between two steps.
inline constexpr double settling_seconds = 0.25;

/// One thing that a call waits for.
struct Need {
    enum class Kind : uint8_t { receive, send, collective, unknown };

    Kind kind = Kind::unknown;
    CommId comm = CommId::none;
    Rank peer = Rank::none;  ///< Or the root.
    Tag tag = Tag::none;
    Operation operation = Operation::barrier;
    uint64_t number = 0;      ///< Of a collective on its communicator; 0 where unknown.
    bool needs_all = false;   ///< A collective that cannot end before all members have arrived.
    bool may_buffer = false;  ///< A send that MPI has most likely not waited with.
};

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
};

struct Channel {
    WorldRank to;
    CommId comm;
    WorldRank from;
    Tag tag;

    friend auto operator<=>(const Channel&, const Channel&) = default;
};

struct Tails {
    std::vector<ThreadTail> threads;
    /// Sent and not yet received. Exact between ranks whose journals were read whole, and else a lower bound.
    std::map<Channel, uint64_t> in_flight;
    /// For each rank, from when all its events were read; 0 if from its start.
    Table<WorldRank, Ticks> read_from;
};

Tails read_tails(JournalTrace& trace);

/// What an open request waits for.
Need need_of(const journal::Notice& notice, const journal::PlacedJournal& process);

}  // namespace commtrail
