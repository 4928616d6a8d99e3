// Puts the processes of a trace on one clock, with whatever their journals hold.
#pragma once

#include <span>

#include "output/journal/placed_journal.hpp"

namespace commtrail {

/// The offsets that a process has measured to the trace's clock: at the start, and perhaps at the end.
std::span<const ClockOffset> offsets_to_trace(const journal::Identity& identity);

/// Sets each process's `clock`, and returns the process that gives the trace its rate and date. A clock whose offset
/// was not measured at both ends of the run is placed by the system date of its node.
const journal::PlacedJournal& align_clocks(std::span<journal::PlacedJournal* const> processes);

}  // namespace commtrail
