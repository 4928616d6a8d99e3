// Tells the user why a listing or an export may not show the whole run.
#pragma once

#include "output/stream/trace.hpp"

namespace commtrail {

/// A line on standard error for each gap and flaw.
void warn_of_gaps_and_flaws(const Trace& trace);

}  // namespace commtrail
