// Looks through a trace for misuse of MPI and for gaps in the recording.
#pragma once

#include "output/stream/trace.hpp"
#include "tools/check/findings.hpp"
#include "tools/check/suppressions.hpp"

namespace commtrail::checking {

CheckResult check_trace(Trace& trace, const Suppressions& suppressions = {});

}  // namespace commtrail::checking
