// How a report names call contexts.
#pragma once

#include "tools/analysis/analysis.hpp"

namespace commtrail::report {

using analysis::Analysis;
using analysis::ContextId;

/// Empty for `RegionId::none`.
std::string_view region_name(const Analysis& analysis, RegionId region);
std::string_view function_name(const Analysis& analysis, ContextId context);
/// `solver.c:88`; the enclosing region where the trace has no call sites; or empty.
std::string site_name(const Analysis& analysis, ContextId context);
/// `MPI_Recv at solver.c:88`, `MPI_Recv in solve`, or `MPI_Recv`.
std::string call_name(const Analysis& analysis, ContextId context);
/// An empty one where the context has none.
const Site& site_of(const Analysis& analysis, ContextId context);
const char* wait_key(analysis::WaitKind kind);

}  // namespace commtrail::report
