// The critical path, and what lies on it.
#include "output/base/labels.hpp"
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

struct OnPath {
    ContextId context = ContextId::none;
    bool computes = false;
    Ticks time{};
    tsl::robin_map<WorldRank, Ticks> ranks{};
};

std::string describe(const Analysis& analysis, const OnPath& item) {
    return item.computes ? "computation " + stretch_name(analysis, item.context) : call_name(analysis, item.context);
}

}  // namespace

void add_path_sheets(Report& report) {
    const Analysis& analysis = report.analysis;
    std::map<std::pair<ContextId, bool>, OnPath> by_context;
    PathSummary::Times sum;
    for (const auto& [id, times] : analysis.critical_path.rows) {
        const Row& row = analysis.profile[id];
        const auto add = [&](ContextId context, bool computes, Ticks time) {
            if (time == Ticks{}) return;
            OnPath& item = by_context.try_emplace({context, computes}, OnPath{context, computes}).first->second;
            item.time += time;
            item.ranks[analysis.rank(row.location)] += time;
            (computes ? sum.before : sum.inside) += time;
        };
        add(row.context, true, times.before);
        add(analysis.profile.contexts[row.context].call_path, false, times.inside);
    }
    std::vector<OnPath> items;
    items.reserve(by_context.size());
    for (auto& [key, item] : by_context) items.push_back(std::move(item));
    const Ticks length = sum.before + sum.inside;

    report.sheets.push_back(SheetOf<PathSummary::Times>::record(report.clock, "critical_path", "Critical path", sum)
                                .column("seconds", "Length", [length](const auto&) { return length; })
                                .column("computation_seconds", "= computation", &PathSummary::Times::before)
                                .column("mpi_seconds", "+ MPI", &PathSummary::Times::inside)
                                .done());
    const auto region = [&](const OnPath& item) {
        return item.computes ? region_name(analysis, analysis.profile.contexts[item.context].enclosing) : "";
    };
    report.sheets.push_back(
        SheetOf(report.clock, "on_critical_path", "On the critical path",
                costliest_first(std::move(items), &OnPath::time))
            .column("seconds", "Time", &OnPath::time)
            .column("share", "Share", [length](const OnPath& item) { return Share{ratio(item.time, length)}; })
            .column("ranks", "Mostly on", [](const OnPath& item) { return ranks_label(leaders_of(item.ranks).ranks); })
            .column("rank", "", [](const OnPath& item) { return leaders_of(item.ranks).first; })
            .column("text", "What", [&](const OnPath& item) { return describe(analysis, item); })
            .column("kind", "", [](const OnPath& item) { return item.computes ? "computation" : "mpi"; })
            .column("function", "", [&](const OnPath& item) { return function_name(analysis, item.context); })
            .column("site", "", [&](const OnPath& item) { return site_name(analysis, item.context); })
            .column("region", "", region)
            .done());
}

}  // namespace commtrail::report
