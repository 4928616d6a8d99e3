// Looks through a trace for misuse of MPI and for gaps in the recording.
#pragma once

#include "output/stream/trace.hpp"
#include "tools/check/findings.hpp"

namespace commtrail::checking {

CheckResult check_trace(Trace& trace);

}  // namespace commtrail::checking
