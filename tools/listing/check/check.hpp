// Looks through a trace for misuse of MPI and for gaps in the recording.
#pragma once

#include "output/trace.hpp"
#include "tools/listing/check/findings.hpp"

namespace commtrail::listing {

Verdict check_trace(Trace& trace);

}  // namespace commtrail::listing
