// Works out from the samples whether a rank that waits in MPI can still go on by itself.
#pragma once

#include "tools/status/tail.hpp"

namespace commtrail {

/// Whether a thread can act without help from another, the least able first.
enum class Prospect : uint8_t {
    none,     ///< It is MPI's own, or an idle worker of a thread pool.
    blocked,  ///< On something of which the samples tell no end, such as a mutex.
    unknown,
    active,  ///< It runs, does I/O, or sleeps for a time.
};

struct Prospects {
    /// For each rank, the best among its threads that have not called MPI and are allowed to at any time.
    Table<WorldRank, Prospect> other_threads;
    /// For each of `Tails::threads`. It is worked out for those in a call on a file, which are `active` during I/O,
    /// and for those outside MPI while another thread of their rank waits.
    std::vector<Prospect> threads;
};

/// Also fills in `other_threads` and `other_stack` of `status.threads`, which are those of `tails`.
Prospects find_prospects(const JournalTrace& trace, const Tails& tails, Status& status);

}  // namespace commtrail
