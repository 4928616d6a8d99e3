// The point-to-point traffic of a trace as an mpiuse log.
#pragma once

#include "output/mpiuse/writer.hpp"
#include "tools/text/span.hpp"

namespace commtrail::mpiuse {

/// One step, in which each send and each completed receive is a posting row and a completion row.
void export_log(Trace& trace, const listing::Span& span, Output& output);

}  // namespace commtrail::mpiuse
