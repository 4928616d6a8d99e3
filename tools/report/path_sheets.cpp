// The critical path, and what lies on it.
#include "output/base/labels.hpp"
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

/// The time that one rank has on the path, in a call or in the stretch before it.
struct Piece {
    ContextId context = ContextId::none;
    bool computes = false;
    WorldRank rank = WorldRank::none;
    Ticks time{};
};

struct OnPath {
    ContextId context = ContextId::none;
    bool computes = false;
    Ticks time{};
    std::span<const Piece> pieces{};

    Leaders leaders() const {
        RankTimes times;
        for (const Piece& piece : pieces) times[piece.rank] += piece.time;
        return leaders_of(times);
    }
};

std::vector<Piece> pieces_of(const Analysis& analysis) {
    std::vector<Piece> pieces;
    for (const auto& [id, times] : analysis.critical_path.rows) {
        const Row& row = analysis.profile[id];
        const WorldRank rank = analysis.rank(row.location);
        if (times.before > Ticks{}) pieces.push_back({row.context, true, rank, times.before});
        if (times.inside > Ticks{})
            pieces.push_back({analysis.profile.contexts[row.context].call_path, false, rank, times.inside});
    }
    std::sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
        return std::pair(a.context, a.computes) < std::pair(b.context, b.computes);
    });
    return pieces;
}

std::string describe(const Analysis& analysis, const OnPath& item) {
    return item.computes ? "computation " + stretch_name(analysis, item.context) : call_name(analysis, item.context);
}

}  // namespace

void add_path_sheets(Report& report) {
    const Analysis& analysis = report.analysis;
    const auto pieces = std::make_shared<const std::vector<Piece>>(pieces_of(analysis));
    std::vector<OnPath> items;
    PathSummary::Times sum;
    for (const Piece& piece : *pieces) {
        if (items.empty() || items.back().context != piece.context || items.back().computes != piece.computes)
            items.push_back({piece.context, piece.computes, {}, {&piece, size_t{0}}});
        items.back().time += piece.time;
        items.back().pieces = {items.back().pieces.data(), &piece + 1};
        (piece.computes ? sum.before : sum.inside) += piece.time;
    }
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
            .column("ranks", "Mostly on", [pieces](const OnPath& item) { return ranks_label(item.leaders().ranks); })
            .column("rank", "", [pieces](const OnPath& item) { return item.leaders().first; })
            .column("text", "What", [&](const OnPath& item) { return describe(analysis, item); })
            .column("kind", "", [](const OnPath& item) { return item.computes ? "computation" : "mpi"; })
            .column("function", "", [&](const OnPath& item) { return function_name(analysis, item.context); })
            .column("site", "", [&](const OnPath& item) { return site_name(analysis, item.context); })
            .column("region", "", region)
            .done());
}

}  // namespace commtrail::report
