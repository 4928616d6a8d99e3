// A trace in the JSON trace-event format, which Perfetto opens.
#pragma once

#include "output/base/output.hpp"
#include "output/stream/trace.hpp"
#include "tools/text/span.hpp"

namespace commtrail::listing {

/// A process for each rank, a slice for each call and region, and a flow for each message between two written calls.
void write_trace_events(Trace& trace, const Span& span, Output& out);

}  // namespace commtrail::listing
