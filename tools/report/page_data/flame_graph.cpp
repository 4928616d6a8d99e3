#include <algorithm>

#include "tools/report/page_data/overview.hpp"

namespace commtrail::page {

using namespace analysis;

void add_flame_graph(Pack& pack, Names& names, const std::vector<TreeNode>& tree,
                     const std::vector<RankSummary>& ranks) {
    constexpr size_t most_times = 300'000;
    constexpr uint64_t finest_part = 1'000'000;
    // A node has at least the time of its child on every rank, so the nodes above any threshold are a tree.
    std::vector<Ticks> peaks;
    peaks.reserve(tree.size());
    for (const TreeNode& node : tree) peaks.push_back(node.spread.extremes(0).most);
    std::vector<Ticks> sorted = peaks;
    std::sort(sorted.begin(), sorted.end(), std::greater());
    const size_t most_nodes = std::clamp<size_t>(most_times / (ranks.size() + 1), 32, 4000);
    const Ticks threshold = sorted.size() > most_nodes ? sorted[most_nodes] : Ticks{};
    const uint64_t unit = sorted.empty() ? 1 : sorted[0].value / finest_part + 1;

    for (const RankSummary& rank : ranks) pack.column("flame.rank").add_next(raw(rank.rank));
    pack.json["flameUnit"] = unit;
    for (size_t i = 0; i < tree.size(); ++i) {
        if (peaks[i] <= threshold) continue;
        const TreeNode& node = tree[i];
        pack.column("flame.name").add(names.of(node.name));
        pack.column("flame.depth").add(node.depth);
        Column& times = pack.column("flame.time");
        auto next = node.spread.times().begin();
        for (const RankSummary& rank : ranks) {
            const bool has_time = next != node.spread.times().end() && next->first == rank.rank;
            times.add_next(has_time ? static_cast<int64_t>(((next++)->second.value + unit / 2) / unit) : 0);
        }
    }
}

}  // namespace commtrail::page
