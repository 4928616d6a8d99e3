// The longest chain of work that leads to each point of a run, kept while the trace is read forwards.
//
// A location's path follows its own calls until it waits for another location. Then it continues that location's path.
// Paths share their beginnings and so form a tree. Unused branches are dropped, and each long chain without a branch
// (a stem) is replaced by its sum. So the tree grows with what is in flight, and not with the trace.
#pragma once

#include <memory>

#include "tools/analysis/pool.hpp"
#include "tools/analysis/profile.hpp"

namespace commtrail::analysis {

/// What lies on a path.
struct PathSummary {
    struct Times {
        Ticks before{};  ///< The computation that leads to the row's context.
        Ticks inside{};  ///< In its MPI call.
    };
    tsl::robin_map<RowId, Times> rows;
    std::vector<Stretch> stretches;
    Ticks grain{};  ///< Stretches shorter than this are merged with the next.

    void follow(const Stretch& stretch, size_t most_stretches);
};

/// The end of one call, and the computation up to the next. Times are clamped to the scope.
struct PathSegment {
    LocationId location = LocationId::none;
    RowId call = RowId::none;
    RowId next_call = RowId::none;
    Ticks begin{};
    Ticks call_end{};
    Ticks end{};
};

struct Step : Pooled<Step> {
    Shared<Step> before;
    PathSegment segment;
    bool inside_stem = false;
    std::unique_ptr<PathSummary> earlier;  ///< What lies between `before` and `segment`.

    Shared<Step> clear() {
        earlier.reset();
        return std::move(before);
    }
};
using Path = Shared<Step>;

class PathTree {
public:
    /// With `most_stretches` 0, no stretches are kept.
    explicit PathTree(size_t most_stretches) : most_stretches_(most_stretches) {}

    Path extend(Path path, const PathSegment& segment) {
        if (steps_.in_use() > crowded_) [[unlikely]]
            sum_up_stems();
        Path step = steps_.make();
        step->before = std::move(path);
        step->segment = segment;
        return step;
    }
    /// Takes the sums out of the tree, which is of no use afterwards.
    PathSummary take_summary(const Path& path);

private:
    static constexpr size_t fits_cache = 4096;

    void sum_up_stems();
    void append(PathSummary& summary, const PathSummary& later) const;
    void append(PathSummary& summary, const PathSegment& segment) const;

    Pool<Step> steps_;
    size_t crowded_ = fits_cache;
    size_t most_stretches_;
};

}  // namespace commtrail::analysis
