// The messages that are sent and not yet received, as far as the ends of the journals show them.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "output/matching/participants.hpp"
#include "output/model/definitions.hpp"

namespace commtrail {

struct Channel {
    WorldRank to;
    CommId comm;
    WorldRank from;
    Tag tag;

    friend auto operator<=>(const Channel&, const Channel&) = default;
};

/// The sends and receives of one thread: the last ones with their times, and if asked the sums of all.
class Transfers {
public:
    struct Transfer {
        CommId comm;
        Rank peer;
        Tag tag;
        int32_t change;  ///< To the messages in flight: 1 for a send, -1 for a receive.
        Ticks time;
    };

    Transfers() = default;
    Transfers(WorldRank rank, size_t most_kept, bool sums_up) : rank_(rank), most_kept_(most_kept), sums_up_(sums_up) {}

    void add(const Transfer& transfer) {
        if (last_.size() == 2 * most_kept_) [[unlikely]]
            keep_last();
        last_.push_back(transfer);
    }
    /// Drops all but the last ones, and frees their memory.
    void finish();

private:
    friend class InFlight;

    void keep_last();

    WorldRank rank_ = WorldRank::none;
    size_t most_kept_ = 0;
    bool sums_up_ = false;
    std::vector<Transfer> last_;
    Ticks dropped_until_{};
    WordPairMap<int64_t> dropped_;  ///< The changes of those before `last_`, by envelope and direction.
};

class InFlight {
public:
    InFlight() = default;
    /// `read_from` tells for each rank from when all its events were read: 0 if from its start.
    InFlight(const Definitions& definitions, const std::vector<Transfers>& threads,
             const Table<WorldRank, Ticks>& read_from);

    /// Exact between ranks whose journals were read whole, and else a lower bound.
    std::map<Channel, uint64_t> counts;
    /// With `Tag::any`: the last message that was received here is older than what was read, and so may be more.
    std::set<Channel> backlogs;
    /// For each rank, from when all its sends and receives were counted.
    Table<WorldRank, Ticks> known_from;
};

}  // namespace commtrail
