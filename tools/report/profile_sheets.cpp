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

/// The call sites that have some `amount`, those with most first.
SheetOf<RowGroup> by_site(const Report& report, const char* key, const char* title, uint64_t Row::*amount,
                          Ticks Row::*cost) {
    std::vector<const RowGroup*> sites;
    for (const RowGroup& site : report.sites) {
        if (site.*amount > 0) sites.push_back(&site);
    }
    const auto sorted = std::make_shared<std::vector<const RowGroup*>>(costliest_first(std::move(sites), cost));
    const Analysis& analysis = report.analysis;
    SheetOf<RowGroup> sheet(report.clock, key, title, sorted->size(),
                            [sorted](size_t row) -> const RowGroup& { return *(*sorted)[row]; });
    sheet.column("function", "Function", [&](const Row& row) { return function_name(analysis, row.context); })
        .column("site", "", [&](const Row& row) { return site_name(analysis, row.context); })
        .column("site_text", "Site", [&](const Row& row) { return line_text(analysis, row.context); });
    return sheet;
}

Sheet functions_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    const auto by_function = [](const Row& row) {
        return row.kind == FunctionKind::user || row.calls == 0 ? no_group : raw(row.region);
    };
    SheetOf sheet(report.clock, "functions", "MPI functions", group_rows(analysis, by_function));
    sheet.column("function", "Function", [&](const Row& row) { return function_name(analysis, row.context); });
    return with_usage(sheet, report);
}

Sheet sites_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    SheetOf sheet = by_site(report, "call_sites", "Call sites", &Row::calls, &Row::time);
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
    using Summary = const RankSummary&;
    const auto computation = [](Summary rank) { return rank.run.computation(); };
    const auto host = [&](Summary rank) { return host_name(report.analysis, rank.rank); };
    return SheetOf(report.clock, "ranks", "Ranks", costliest_first(report.ranks, computation))
        .column("rank", "Rank", &RankSummary::rank)
        .column("host", "Host", host)
        .column("seconds", "", [](Summary rank) { return rank.run.length(); })
        .column("computation_seconds", "Outside MPI", computation)
        .column("mpi_seconds", "MPI", [](Summary rank) { return rank.mpi.time; })
        .column("waiting_seconds", "Waiting", [](Summary rank) { return rank.mpi.waiting; })
        .column("caused_seconds", "", &RankSummary::caused)
        .column("originated_seconds", "Waiting caused", &RankSummary::originated)
        .column("critical_path_seconds", "Critical path", &RankSummary::on_critical_path)
        .column("calls", "Calls", [](Summary rank) { return rank.mpi.calls; })
        .column("bytes_sent", "Sent", [](Summary rank) { return rank.mpi.sent; })
        .column("bytes_received", "Received", [](Summary rank) { return rank.mpi.received; })
        .done();
}

Sheet resources_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    using Summary = const RankSummary&;
    const auto used = [&](Summary rank) -> const Resources& { return analysis.samples.resources[rank.rank]; };
    const auto outside = [](Activity activity) { return [activity](Summary rank) { return rank.outside[activity]; }; };
    std::vector<RankSummary> sampled = report.ranks;
    std::erase_if(sampled, [&](Summary rank) { return used(rank).threads == 0; });
    const auto memory = [used](Summary rank) { return used(rank).peak_memory; };
    return SheetOf(report.clock, "resources", "Resources", costliest_first(std::move(sampled), memory))
        .column("rank", "Rank", &RankSummary::rank)
        .column("host", "Host", [&](Summary rank) { return host_name(analysis, rank.rank); })
        .column("cpus", "CPUs", [used](Summary rank) { return cpus_label(used(rank).cpus); })
        .column("threads", "Threads", [used](Summary rank) { return used(rank).threads; })
        .column("working_threads", "Working", [used](Summary rank) { return used(rank).workers + 1; })
        .column("peak_memory_bytes", "Peak memory", memory)
        .column("descheduled_seconds", "Waiting for a CPU", outside(Activity::descheduled))
        .column("sleep_seconds", "Asleep", outside(Activity::sleep))
        .column("file_io_seconds", "File I/O", outside(Activity::io))
        .done();
}

Sheet polling_sheet(const Report& report) {
    return by_site(report, "polling", "Polling", &Row::fruitless_polls, &Row::polling)
        .column("calls", "Calls", &Row::calls)
        .column("fruitless", "Fruitless", &Row::fruitless_polls)
        .column("fruitless_seconds", "Their time", &Row::polling)
        .done();
}

}  // namespace

void add_profile_sheets(Report& report) {
    for (const auto make : {functions_sheet, sites_sheet, regions_sheet, ranks_sheet, resources_sheet, polling_sheet}) {
        report.sheets.push_back(make(report));
    }
}

}  // namespace commtrail::report
