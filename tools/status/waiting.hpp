// Works out whom each thread waits for, and which ranks can never proceed.
#pragma once

#include "tools/status/tail.hpp"

namespace commtrail {

/// Fills in `waits_for` and the open requests of `status.threads`, which are those of `tails`, and the deadlock. For a
/// certain one, whatever is in doubt counts as able to proceed.
void find_waiting(const JournalTrace& trace, const Tails& tails, Status& status);

}  // namespace commtrail
