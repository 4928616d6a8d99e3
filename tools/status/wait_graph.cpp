#include "tools/status/wait_graph.hpp"

#include <algorithm>

namespace commtrail {
namespace {

using Node = WaitGraph::Node;
using Edges = std::vector<std::vector<Node>>;

/// Unmarks each node whose count is 0, which lowers the counts of its `dependents`, and so on.
void peel(std::vector<bool>& marked, std::vector<size_t> counts, const Edges& dependents) {
    std::vector<Node> ready;
    for (Node node = 0; node < counts.size(); ++node) {
        if (marked[node] && counts[node] == 0) ready.push_back(node);
    }
    while (!ready.empty()) {
        const Node node = ready.back();
        ready.pop_back();
        marked[node] = false;
        for (const Node next : dependents[node]) {
            if (marked[next] && counts[next] > 0 && --counts[next] == 0) ready.push_back(next);
        }
    }
}

std::vector<size_t> marked_neighbours(const std::vector<bool>& marked, const Edges& edges) {
    std::vector<size_t> counts;
    for (const std::vector<Node>& neighbours : edges) {
        counts.push_back(static_cast<size_t>(
            std::count_if(neighbours.begin(), neighbours.end(), [&](Node each) { return marked[each]; })));
    }
    return counts;
}

}  // namespace

Node WaitGraph::add(Needs needs) {
    nodes_.push_back({needs, {}});
    return static_cast<Node>(nodes_.size() - 1);
}

WaitGraph::Solution WaitGraph::solve() const {
    Edges awaited;
    Edges waiters(nodes_.size());
    std::vector<size_t> missing;
    for (const Party& party : nodes_) {
        for (const Node other : party.awaited) waiters[other].push_back(static_cast<Node>(awaited.size()));
        awaited.push_back(party.awaited);
        missing.push_back(party.needs == Needs::all ? party.awaited.size() : 1);
    }
    Solution solution{std::vector<bool>(nodes_.size(), true), {}, {}};
    peel(solution.stuck, missing, waiters);
    solution.core = solution.stuck;
    peel(solution.core, marked_neighbours(solution.core, waiters), awaited);
    peel(solution.core, marked_neighbours(solution.core, awaited), waiters);

    const auto in_core = [&](Node node) { return solution.core[node]; };
    auto node = static_cast<Node>(std::find(solution.core.begin(), solution.core.end(), true) - solution.core.begin());
    if (node == nodes_.size()) return solution;
    for (std::vector<bool> seen(nodes_.size()); !seen[node];
         node = *std::find_if(awaited[node].begin(), awaited[node].end(), in_core)) {
        seen[node] = true;
        solution.cycle.push_back(node);
    }
    solution.cycle.erase(solution.cycle.begin(), std::find(solution.cycle.begin(), solution.cycle.end(), node));
    return solution;
}

}  // namespace commtrail
