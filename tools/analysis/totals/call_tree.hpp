// The program's functions as a tree, from the paths of calls and of samples, and as a flat list.
#pragma once

#include "tools/analysis/totals/summary.hpp"

namespace commtrail::analysis {

/// A function or user region by one path, or an MPI function as a leaf. Its times include all below it.
struct TreeNode {
    std::string_view name;
    uint32_t parent = UINT32_MAX;  ///< Its index.
    uint32_t depth = 0;
    Ticks computation{};
    Ticks blocked{};  ///< Outside MPI: waiting for a CPU, asleep, or in I/O.
    Ticks mpi{};
    Ticks waiting{};
    Spread spread{};  ///< Of `time()`.

    Ticks time() const { return computation + blocked + mpi; }
};

/// Each node is followed by its children, the most costly first.
std::vector<TreeNode> call_tree(const Analysis& analysis, const Activities& activities);

/// The computation in a function itself, on all threads.
struct HotFunction {
    std::string_view name;
    SiteId busiest = SiteId::none;
    Ticks busiest_time{};
    Ticks time{};
    Spread spread{};
};

/// The most costly first. Empty for a trace without samples.
std::vector<HotFunction> hot_functions(const Analysis& analysis);

}  // namespace commtrail::analysis
