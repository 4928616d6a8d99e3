// What the ends of all journals say: the call that each thread is in, and the messages that may be in flight.
#pragma once

#include "tools/status/follower.hpp"

namespace commtrail {

struct Tails {
    std::vector<ThreadTail> threads;
    InFlight in_flight;
    Table<WorldRank, History> histories;
    /// For each rank, from when all its events were read; 0 if from its start.
    Table<WorldRank, Ticks> read_from;

    bool is_whole(WorldRank rank) const { return read_from[rank] == Ticks{}; }
};

Tails read_tails(JournalTrace& trace);

}  // namespace commtrail
