// The call tree, and the functions that compute most.
#include <numeric>

#include "output/model/definition_labels.hpp"
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

constexpr uint32_t deepest_indent = 40;

/// A tree needs more lines than a list. No node costs more than its parent, so the most costly nodes are a tree too.
std::vector<size_t> costliest_nodes(const std::vector<TreeNode>& tree, size_t top) {
    constexpr size_t lines_for_each = 2;
    std::vector<size_t> nodes(tree.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    nodes = costliest_first(std::move(nodes), [&](size_t node) { return tree[node].time(); });
    nodes.resize(std::min(nodes.size(), std::min(top, nodes.size()) * lines_for_each));
    std::sort(nodes.begin(), nodes.end());
    return nodes;
}

Sheet tree_sheet(const Report& report) {
    const auto tree = std::make_shared<const std::vector<TreeNode>>(call_tree(report.analysis, report.activities));
    using Node = const TreeNode&;
    SheetOf<TreeNode> sheet(report.clock, "call_tree", "Call tree, summed over ranks", tree->size(),
                            [tree](size_t row) -> Node { return (*tree)[row]; });
    sheet.column("seconds", "Time", &TreeNode::time)
        .column("computation_seconds", "Computation", &TreeNode::computation)
        .column("blocked_seconds", "Blocked", &TreeNode::blocked)
        .column("mpi_seconds", "MPI", &TreeNode::mpi)
        .column("waiting_seconds", "Waiting", &TreeNode::waiting);
    add_spread_columns(sheet, report.clock, [ranks = report.ranks.size()](Node) { return ranks; });
    Sheet done = sheet.column("function", "", &TreeNode::name)
                     .column("depth", "", [](Node node) { return uint64_t{node.depth}; })
                     .column("text", "Function",
                             [](Node node) {
                                 std::string text;
                                 for (uint32_t level = 0; level < std::min(node.depth, deepest_indent); ++level)
                                     text += ". ";
                                 return text.append(node.name);
                             })
                     .done();
    done.rows_for_text = [tree](size_t top) { return costliest_nodes(*tree, top); };
    return done;
}

Sheet hot_functions_sheet(const Report& report) {
    using Function = const HotFunction&;
    Ticks all;
    for (Function function : report.hottest) all += function.time;
    const Definitions& definitions = report.analysis.definitions;
    SheetOf sheet(report.clock, "hot_functions", "Hottest functions, summed over ranks", report.hottest);
    sheet.column("seconds", "Own time", &HotFunction::time).column("share", "Of computation", [all](Function function) {
        return Share{ratio(function.time, all)};
    });
    add_spread_columns(sheet, report.clock, [ranks = report.ranks.size()](Function) { return ranks; });
    return sheet.column("function", "Function", &HotFunction::name)
        .column("site", "Busiest at", [&](Function function) { return place_label(definitions, function.busiest); })
        .done();
}

}  // namespace

void add_function_sheets(Report& report) {
    report.sheets.push_back(hot_functions_sheet(report));
    report.sheets.push_back(tree_sheet(report));
}

}  // namespace commtrail::report
