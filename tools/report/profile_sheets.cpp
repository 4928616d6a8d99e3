// Time, calls and bytes by function, call site, user region and rank, and polling.
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

Sheet with_usage(SheetOf<RowGroup>& sheet, const Report& report) {
    sheet.column("calls", "Calls", &Row::calls)
        .column("seconds", "Time", &Row::time)
        .column("waiting_seconds", "Waiting", &Row::waiting)
        .column("bytes_sent", "Sent", &Row::sent)
        .column("bytes_received", "Received", &Row::received);
    add_spread_columns(sheet, report.clock, [ranks = report.ranks.size()](const RowGroup&) { return ranks; });
    return sheet.done();
}

SheetOf<RowGroup> by_site(const Report& report, const char* key, const char* title, std::vector<RowGroup> sites) {
    std::erase_if(sites, [](const Row& site) { return site.calls == 0; });  // Only their computation is in scope.
    const Analysis& analysis = report.analysis;
    SheetOf sheet(report.clock, key, title, std::move(sites));
    sheet.column("function", "Function", [&](const Row& row) { return function_name(analysis, row.context); })
        .column("site", "Site", [&](const Row& row) { return site_name(analysis, row.context); });
    return sheet;
}

Sheet functions_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    const auto by_function = [](const Row& row) {
        return row.kind == FunctionKind::user || row.calls == 0 ? no_group : raw(row.region);
    };
    SheetOf sheet(report.clock, "functions", "Functions", group_rows(analysis, by_function));
    sheet.column("function", "Function", [&](const Row& row) { return function_name(analysis, row.context); });
    return with_usage(sheet, report);
}

Sheet sites_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    SheetOf sheet = by_site(report, "call_sites", "Call sites", report.sites);
    sheet.column("file", "", [&](const Row& row) { return site_of(analysis, row.context).file; })
        .column("line", "", [&](const Row& row) { return uint64_t{site_of(analysis, row.context).line}; })
        .column("caller", "", [&](const Row& row) { return site_of(analysis, row.context).function; });
    return with_usage(sheet, report);
}

Sheet regions_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    SheetOf sheet(report.clock, "regions", "User regions", user_regions(analysis));
    sheet.column("region", "Region", [&](const Row& row) { return region_name(analysis, row.region); })
        .column("calls", "Calls", &Row::calls)
        .column("seconds", "Time", &Row::inclusive)
        .column("own_seconds", "Own", &Row::time)
        .column("mpi_seconds", "MPI", &Row::mpi_inside)
        .column("bytes_sent", "Sent", &Row::sent)
        .column("bytes_received", "Received", &Row::received);
    add_spread_columns(sheet, report.clock, [ranks = report.ranks.size()](const RowGroup&) { return ranks; });
    return sheet.done();
}

Sheet ranks_sheet(const Report& report) {
    const Definitions& definitions = report.analysis.definitions;
    using Summary = const RankSummary&;
    const auto computation = [](Summary rank) { return rank.run.computation(); };
    const auto host = [&](Summary rank) {
        return definitions.processes.contains(rank.rank) ? definitions.name(definitions.processes[rank.rank].host) : "";
    };
    return SheetOf(report.clock, "ranks", "Ranks", costliest_first(report.ranks, computation))
        .column("rank", "Rank", &RankSummary::rank)
        .column("host", "Host", host)
        .column("seconds", "", [](Summary rank) { return rank.run.length(); })
        .column("computation_seconds", "Computation", computation)
        .column("mpi_seconds", "MPI", [](Summary rank) { return rank.mpi.time; })
        .column("waiting_seconds", "Waiting", [](Summary rank) { return rank.mpi.waiting; })
        .column("caused_seconds", "Waiting caused", &RankSummary::caused)
        .column("critical_path_seconds", "Critical path", &RankSummary::on_critical_path)
        .column("calls", "Calls", [](Summary rank) { return rank.mpi.calls; })
        .column("bytes_sent", "Sent", [](Summary rank) { return rank.mpi.sent; })
        .column("bytes_received", "Received", [](Summary rank) { return rank.mpi.received; })
        .done();
}

Sheet polling_sheet(const Report& report) {
    std::vector<RowGroup> sites;
    std::copy_if(report.sites.begin(), report.sites.end(), std::back_inserter(sites),
                 [](const Row& site) { return site.fruitless_polls > 0; });
    return by_site(report, "polling", "Polling", costliest_first(std::move(sites), &Row::polling))
        .column("calls", "Calls", &Row::calls)
        .column("fruitless", "Fruitless", &Row::fruitless_polls)
        .column("fruitless_seconds", "Their time", &Row::polling)
        .done();
}

}  // namespace

void add_profile_sheets(Report& report) {
    for (const auto make : {functions_sheet, sites_sheet, regions_sheet, ranks_sheet, polling_sheet}) {
        report.sheets.push_back(make(report));
    }
}

}  // namespace commtrail::report
