#include "tools/analysis/critical_path.hpp"

namespace commtrail::analysis {

void PathSummary::follow(const Stretch& stretch, size_t most_stretches) {
    if (stretch.begin == stretch.end) return;
    if (stretches.empty() || (stretches.back().location != stretch.location && stretches.back().length() >= grain)) {
        stretches.push_back(stretch);
    } else {
        if (stretch.length() > stretches.back().length()) stretches.back().location = stretch.location;
        stretches.back().end = std::max(stretches.back().end, stretch.end);
    }
    if (stretches.size() <= most_stretches) return;
    const Ticks span = without(stretches.back().end, stretches.front().begin);
    grain = std::max(grain * 2, Ticks{span.value / most_stretches * 2 + 2});
    for (const Stretch& each : std::exchange(stretches, {})) follow(each, SIZE_MAX);
}

void PathTree::append(PathSummary& summary, const PathSegment& segment) const {
    if (segment.call_end > segment.begin) summary.rows[segment.call].inside += segment.call_end - segment.begin;
    if (segment.end > segment.call_end) summary.rows[segment.next_call].before += segment.end - segment.call_end;
    if (most_stretches_ > 0) summary.follow({segment.location, segment.begin, segment.end}, most_stretches_);
}

void PathTree::append(PathSummary& summary, const PathSummary& later) const {
    for (const auto& [row, times] : later.rows) {
        PathSummary::Times& sum = summary.rows[row];
        sum.before += times.before;
        sum.inside += times.inside;
    }
    summary.grain = std::max(summary.grain, later.grain);
    for (const Stretch& stretch : later.stretches) summary.follow(stretch, most_stretches_);
}

void PathTree::sum_up_stems() {
    constexpr size_t worth_a_summary = 8;
    steps_.sweep();
    for (Step& step : steps_.objects()) step.inside_stem = false;
    for (Step& step : steps_.objects()) {
        if (step.before && step.before->references == 1) step.before->inside_stem = true;
    }
    std::vector<Step*> stem;
    for (Step& top : steps_.objects()) {
        if (top.references == 0 || top.inside_stem) continue;
        stem.assign(1, &top);
        while (stem.back()->before && stem.back()->before->inside_stem) stem.push_back(&*stem.back()->before);
        if (stem.size() < worth_a_summary) continue;
        std::unique_ptr<PathSummary> sum = std::move(stem.back()->earlier);
        if (!sum) sum = std::make_unique<PathSummary>();
        for (size_t i = stem.size() - 1; i > 0; --i) {
            append(*sum, stem[i]->segment);
            if (stem[i - 1]->earlier) append(*sum, *stem[i - 1]->earlier);
        }
        top.earlier = std::move(sum);
        top.before = std::move(stem.back()->before);
    }
    steps_.sweep();
    crowded_ = std::max(2 * steps_.in_use() + fits_cache, steps_.objects().size() / 2);
}

PathSummary PathTree::take_summary(const Path& path) {
    std::vector<Step*> steps;
    for (const Path* link = &path; *link; link = &(*link)->before) steps.push_back(&**link);
    PathSummary sum;
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
        const std::unique_ptr<PathSummary> earlier = std::move((*step)->earlier);
        if (earlier && step == steps.rbegin()) sum = std::move(*earlier);
        if (earlier && step != steps.rbegin()) append(sum, *earlier);
        append(sum, (*step)->segment);
    }
    return sum;
}

}  // namespace commtrail::analysis
