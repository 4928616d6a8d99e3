// How a report names call contexts.
#pragma once

#include "tools/analysis/totals/activities.hpp"

namespace commtrail::report {

using analysis::Analysis;
using analysis::ContextId;

// Names are empty for an id that is none.
std::string_view region_name(const Analysis& analysis, RegionId region);
std::string_view function_name(const Analysis& analysis, ContextId context);
/// `solver.c:88`; the enclosing region where the trace has no call sites; or empty.
std::string site_name(const Analysis& analysis, ContextId context);
/// The same for a reader: `exchange (solver.c:88)`.
std::string line_text(const Analysis& analysis, ContextId context);
/// That, with the caller that tells this path from others to that line.
std::string site_text(const Analysis& analysis, ContextId context);
/// `main (solver.c:120) > exchange (solver.c:88)`.
std::string path_name(const Analysis& analysis, ContextId context);
/// `MPI_Recv at exchange (solver.c:88)`, `MPI_Recv in solve`, or `MPI_Recv`.
std::string call_name(const Analysis& analysis, ContextId context);
/// `in solve before MPI_Recv at ...`: the stretch that leads to the context.
std::string stretch_name(const Analysis& analysis, ContextId context);
/// `relax (solver.c:99, called from time_step)`.
std::string function_with_caller(const Analysis& analysis, SiteId frame);
std::string_view host_name(const Analysis& analysis, WorldRank rank);
/// `0-3,8`, from sorted numbers.
std::string cpus_label(const std::vector<uint32_t>& cpus);
/// An empty one where the context has none.
const Site& site_of(const Analysis& analysis, ContextId context);
const char* wait_key(analysis::WaitKind kind);
const char* activity_key(analysis::Activity activity);

}  // namespace commtrail::report
