// Works out what the threads outside MPI are doing, from their last samples and their open regions.
#pragma once

#include "tools/status/tail.hpp"

namespace commtrail {

/// Fills in `doing`, `stack`, `perf_denied` and `region` of `status.threads`, which are those of `tails`.
void describe_outside_mpi(const JournalTrace& trace, const Tails& tails, Status& status);

}  // namespace commtrail
