// Corrects the clocks of journals by what their messages prove: none arrives before it is sent.
#pragma once

#include <span>

#include "output/journal/placed_journal.hpp"
#include "output/stream/trace.hpp"

namespace commtrail {

/// Tilts and bends the clock lines of `processes`, which `trace` reads, by little more than their messages demand.
/// The clock of `reference` stays. Returns how many messages still arrive early.
uint64_t restore_causality(Trace& trace, std::span<journal::PlacedJournal* const> processes,
                           const journal::PlacedJournal& reference);

/// Where messages are missing from the middle, sends and receives pair up wrongly, and prove nothing.
bool has_all_messages(const journal::ProcessJournal& journal);

}  // namespace commtrail
