#include "tools/analysis/totals/call_tree.hpp"

#include <deque>
#include <numeric>

namespace commtrail::analysis {
namespace {

constexpr uint32_t no_node = UINT32_MAX;

std::string_view name_without_stack(const SampleSum& sum) {
    return sum.kind == SampleKind::in_kernel || sum.kind == SampleKind::in_io ? "(kernel)" : "(no stack)";
}

class TreeBuilder {
public:
    TreeBuilder(const Analysis& analysis, const Activities& activities)
        : analysis_(analysis), activities_(activities) {}

    void add(const Row& row) {
        const WorldRank rank = analysis_.rank(row.location);
        const CallContext& context = analysis_.profile.contexts[row.context];
        // Samples do not know the user regions, so these are nodes only where there are no samples.
        const bool is_sampled = analysis_.samples.resources[rank].is_sampled;
        const uint32_t region =
            is_sampled || context.enclosing == RegionId::none ? no_node : child(no_node, name_of(context.enclosing));
        if (row.kind != FunctionKind::user && !bounds_run(row.kind) && row.time > Ticks{}) {
            const uint32_t call = child(node_of(context.site, region), name_of(row.region));
            add(call, rank, &TreeNode::mpi, row.time);
            add(call, rank, &TreeNode::waiting, std::min(row.waiting, row.time));
        }
        if (!is_sampled) {
            if (row.stretch == Ticks{}) return;
            return add(region != no_node ? region : child(no_node, "(outside MPI)"), rank, &TreeNode::computation,
                       row.stretch);
        }
        activities_.for_each_sample(row, [&](Activity activity, const SampleSum& sum) {
            add(node_of(sum), rank, activity == Activity::computation ? &TreeNode::computation : &TreeNode::blocked,
                sum.time);
        });
        for (const SampleSum& sum : analysis_.samples.of(row.id)) {
            if (sum.part == Part::other_thread) add(node_of(sum), rank, &TreeNode::computation, sum.time);
        }
    }

    std::vector<TreeNode> in_order() {
        children_ = WordPairMap<uint32_t>();
        // By parent, with the roots last, and the most costly last among siblings: the stack gives those back first.
        std::vector<uint32_t> sorted(nodes_.size());
        std::iota(sorted.begin(), sorted.end(), 0);
        const auto key = [&](uint32_t node) { return std::tuple(nodes_[node].parent, nodes_[node].time(), ~node); };
        std::sort(sorted.begin(), sorted.end(), [&](uint32_t a, uint32_t b) { return key(a) < key(b); });

        std::vector<TreeNode> tree;
        tree.reserve(nodes_.size());
        std::vector<std::pair<uint32_t, uint32_t>> stack;  // A node, and the new index of its parent.
        const auto push_children = [&](uint32_t parent, uint32_t index) {
            const auto is_before = [&](uint32_t node) { return nodes_[node].parent < parent; };
            for (auto at = std::partition_point(sorted.begin(), sorted.end(), is_before);
                 at != sorted.end() && nodes_[*at].parent == parent; ++at)
                stack.emplace_back(*at, index);
        };
        for (push_children(no_node, no_node); !stack.empty();) {
            const auto [node, parent] = stack.back();
            stack.pop_back();
            tree.emplace_back(std::move(nodes_[node])).parent = parent;
            push_children(node, static_cast<uint32_t>(tree.size() - 1));
        }
        return tree;
    }

private:
    std::string_view name_of(RegionId region) const { return analysis_.definitions.regions[region].name; }

    /// Each name has one address.
    uint32_t child(uint32_t parent, std::string_view name) {
        const auto [known, is_new] = children_.try_emplace({parent, reinterpret_cast<uintptr_t>(name.data())},
                                                           static_cast<uint32_t>(nodes_.size()));
        if (is_new) nodes_.push_back({name, parent, parent == no_node ? 0 : nodes_[parent].depth + 1});
        return known->second;
    }

    /// The libraries of the language are left out, except for the one call that the program makes into them last.
    uint32_t node_of(SiteId site, uint32_t root) {
        const Frames& frames = analysis_.frames;
        path_.clear();
        for (; site != SiteId::none; site = frames.caller(site)) {
            const bool is_last_call = path_.empty() && !frames.is_runtime(frames.caller(site));
            if (!frames.is_runtime(site) || is_last_call) path_.push_back(frames.function(site));
        }
        for (auto function = path_.rbegin(); function != path_.rend(); ++function)
            root = child(root, frames.name(*function));
        return root;
    }
    uint32_t node_of(const SampleSum& sum) {
        return sum.site == SiteId::none ? child(no_node, name_without_stack(sum)) : node_of(sum.site, no_node);
    }

    void add(uint32_t node, WorldRank rank, Ticks TreeNode::*part, Ticks time) {
        for (; node != no_node; node = nodes_[node].parent) {
            nodes_[node].*part += time;
            if (part != &TreeNode::waiting) nodes_[node].spread.add(rank, time);
        }
    }

    const Analysis& analysis_;
    const Activities& activities_;
    std::deque<TreeNode> nodes_;
    WordPairMap<uint32_t> children_;
    std::vector<FunctionId> path_;
};

}  // namespace

std::vector<TreeNode> call_tree(const Analysis& analysis, const Activities& activities) {
    TreeBuilder builder(analysis, activities);
    for (const Row* row : analysis.rows) builder.add(*row);
    return builder.in_order();
}

std::vector<HotFunction> hot_functions(const Analysis& analysis) {
    std::map<std::string_view, HotFunction> by_name;
    for (const Row* row : analysis.rows) {
        for (const SampleSum& sum : analysis.samples.of(row->id)) {
            if (sum.part == Part::call || activity_of(sum.kind) != Activity::computation) continue;
            const std::string_view name =
                sum.site == SiteId::none ? name_without_stack(sum) : analysis.frames.telling_name(sum.site);
            HotFunction& function = by_name.try_emplace(name, HotFunction{name}).first->second;
            function.time += sum.time;
            function.spread.add(analysis.rank(row->location), sum.time);
            if (sum.time > function.busiest_time)
                std::tie(function.busiest, function.busiest_time) = std::tie(sum.site, sum.time);
        }
    }
    std::vector<HotFunction> functions;
    functions.reserve(by_name.size());
    for (auto& [name, function] : by_name) functions.push_back(std::move(function));
    std::stable_sort(functions.begin(), functions.end(), [](const auto& a, const auto& b) { return a.time > b.time; });
    return functions;
}

}  // namespace commtrail::analysis
