// The pack of all that can be selected in the timeline: calls, regions, waits, messages and steals.
#pragma once

#include "tools/analysis/analysis.hpp"

namespace commtrail::page {

/// As much as fits into `most_bytes`, for which it may thin `analysis.timeline`. The member `contextLabels` has the
/// label of each of `contexts`, or -1.
std::string detail_pack(Trace& trace, analysis::Analysis& analysis, const std::vector<analysis::ContextId>& contexts,
                        size_t most_bytes);

}  // namespace commtrail::page
