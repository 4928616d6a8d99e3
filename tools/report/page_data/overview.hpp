// The parts of the page that come from the analysis and the samples, and whose size is small for any trace.
#pragma once

#include "tools/analysis/totals/call_tree.hpp"
#include "tools/report/page_data/names.hpp"

namespace commtrail::page {

/// The lanes, the critical path and the steps. All times in the page are ticks since the trace began.
void add_run(Pack& pack, Names& names, const analysis::Analysis& analysis);
/// The two matrices, and the groups of intercommunicators.
void add_traffic(Pack& pack, const analysis::Analysis& analysis);
/// The samples of the threads that have a lane, and the track of memory.
void add_samples(Pack& pack, Names& names, Trace& trace, const analysis::Analysis& analysis,
                 const std::vector<analysis::HotFunction>& hottest);
/// The largest nodes of the call tree, with their time on each rank in scope.
void add_flame_graph(Pack& pack, Names& names, const std::vector<analysis::TreeNode>& tree,
                     const std::vector<analysis::RankSummary>& ranks);

}  // namespace commtrail::page
