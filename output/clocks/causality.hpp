// Corrects clocks by what messages prove: none arrives before it is sent.
#pragma once

#include <span>

#include "output/journal/placed_journal.hpp"
#include "output/stream/trace.hpp"

namespace commtrail {

/// Shifts and tilts the clock lines of `processes`, which `trace` reads, by little more than their messages demand.
/// The clock of `reference` stays. Returns how many messages still arrive early, because no straight lines fit them.
uint64_t restore_causality(Trace& trace, std::span<journal::PlacedJournal* const> processes,
                           const journal::PlacedJournal& reference);

}  // namespace commtrail
