// The report of one trace. To add a table, add a function that makes its Sheet, and list it in report.cpp.
#pragma once

#include "tools/analysis/totals/call_tree.hpp"
#include "tools/report/causes/findings.hpp"
#include "tools/report/causes/wording.hpp"
#include "tools/report/render.hpp"

namespace commtrail::report {

/// Refers to the analysis.
struct Report {
    Report(const Trace& trace, const Analysis& analysed, std::string trace_path);
    Report(const Report&) = delete;
    Report& operator=(const Report&) = delete;

    const Analysis& analysis;
    const Timeline& clock;
    std::string path;
    bool is_live;
    analysis::Activities activities;
    std::vector<analysis::RankSummary> ranks;
    std::vector<analysis::RowGroup> sites;
    std::vector<analysis::HotFunction> hottest;
    analysis::Efficiency efficiency;
    std::vector<Finding> findings;
    std::vector<std::string> flaws;
    std::vector<Sheet> sheets;
    std::unique_ptr<Report> with_totals;  ///< Of `analysis.with_totals`. It has some of the sheets.

    /// `4 ranks, 0.65 s, 1,234 events`, and how the report is narrowed.
    std::string headline() const;
    /// For a run without findings: where its time goes.
    std::string verdict() const;
    /// Why the report may not tell the whole truth, a sentence each.
    std::vector<std::string> warnings() const;
    /// Since the trace began.
    Ticks offset(Ticks time) const { return clock.since_begin(time); }
};

/// The headline, the findings and the warnings, as text.
void write_findings(Output& out, const Report& report);

/// Each adds its sheets to `report.sheets`.
void add_efficiency_sheets(Report& report);
void add_function_sheets(Report& report);
void add_origin_sheets(Report& report);
void add_wait_sheets(Report& report);
void add_path_sheets(Report& report);
void add_profile_sheets(Report& report);
void add_traffic_sheets(Report& report);
void add_balancer_sheets(Report& report);

/// Sorts `rows` by `cost`, the greatest first.
template <typename Row, typename Cost>
std::vector<Row> costliest_first(std::vector<Row> rows, Cost cost) {
    std::stable_sort(rows.begin(), rows.end(),
                     [&](const Row& a, const Row& b) { return std::invoke(cost, a) > std::invoke(cost, b); });
    return rows;
}

/// The columns that tell how the time of a row with a `spread` is shared among `ranks(row)` ranks.
template <typename Row, typename Ranks>
void add_spread_columns(SheetOf<Row>& sheet, const Timeline& clock, Ranks ranks) {
    const auto mean = [clock, ranks](const Row& row) {
        Ticks sum;
        for (const auto& [rank, time] : row.spread.times()) sum += time;
        return Seconds{clock.seconds(sum) / static_cast<double>(std::max<size_t>(ranks(row), 1))};
    };
    sheet.column("min_seconds", "Min", [ranks](const Row& row) { return row.spread.extremes(ranks(row)).least; })
        .column("mean_seconds", "Mean", mean)
        .column("max_seconds", "Max", [](const Row& row) { return row.spread.extremes(0).most; })
        .column("max_rank", "Max on", [](const Row& row) { return row.spread.extremes(0).most_on; });
}

}  // namespace commtrail::report
