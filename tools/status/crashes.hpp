// Works out which ranks have died of a signal, where, and which of them first.
#pragma once

#include "tools/status/tail.hpp"

namespace commtrail {

/// Fills in `status.crashes`, and marks the ranks in `status.threads`, which are those of `tails`. Their `seconds` then
/// end at the signal.
void find_crashes(const JournalTrace& trace, const Tails& tails, Status& status);

}  // namespace commtrail
