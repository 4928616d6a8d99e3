#include "tools/report/diff.hpp"

#include <cmath>

#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

using Item = Snapshot::Item;

/// One side is blank where the call site is in one run only.
struct Change {
    Item before;
    Item after;

    const Item& either() const { return after.kind.empty() ? before : after; }
    double size() const { return std::abs(after.seconds - before.seconds); }
};

/// An edit moves the lines below it. So the calls of one MPI function from one function of the program are paired in
/// their order if both runs have equally many, and else by their lines.
void pair_up(std::vector<Item> before, std::vector<Item> after, std::vector<Change>& changes) {
    const auto earlier = [](const Item& a, const Item& b) {
        return std::tie(a.line, a.site) < std::tie(b.line, b.site);
    };
    std::sort(before.begin(), before.end(), earlier);
    std::sort(after.begin(), after.end(), earlier);
    // A line that both have, at different positions in the order, shows that other calls ran, and not that lines moved.
    bool in_order = before.size() == after.size();
    for (size_t i = 0; in_order && i < before.size(); ++i) {
        in_order =
            before[i].site == after[i].site || !std::binary_search(after.begin(), after.end(), before[i], earlier);
    }
    for (auto a = before.begin(), b = after.begin(); a != before.end() || b != after.end();) {
        const bool take_a = in_order || b == after.end() || (a != before.end() && !earlier(*b, *a));
        const bool take_b = in_order || a == before.end() || (b != after.end() && !earlier(*a, *b));
        changes.push_back({take_a ? *a++ : Item{}, take_b ? *b++ : Item{}});
    }
}

std::vector<Change> changes_between(const std::vector<Item>& before, const std::vector<Item>& after) {
    std::map<std::array<std::string_view, 4>, std::array<std::vector<Item>, 2>> alike;
    for (const Item& item : before) alike[{item.kind, item.function, item.file, item.caller}][0].push_back(item);
    for (const Item& item : after) alike[{item.kind, item.function, item.file, item.caller}][1].push_back(item);
    std::vector<Change> changes;
    for (auto& [key, sides] : alike) pair_up(std::move(sides[0]), std::move(sides[1]), changes);
    std::erase_if(changes, [](const Change& change) {
        return change.size() == 0 && change.before.waiting == change.after.waiting &&
               change.before.calls == change.after.calls && change.before.bytes == change.after.bytes;
    });
    return costliest_first(std::move(changes), &Change::size);
}

SheetOf<Change> change_sheet(const char* key, const char* title, std::vector<Change> changes) {
    using Each = const Change&;
    SheetOf sheet({}, key, title, std::move(changes));
    sheet
        .column("change_seconds", "Change",
                [](Each each) { return SecondsChange{each.after.seconds - each.before.seconds}; })
        .column("seconds_before", "Before", [](Each each) { return Seconds{each.before.seconds}; })
        .column("seconds_after", "After", [](Each each) { return Seconds{each.after.seconds}; })
        .column("calls_before", "Calls before", [](Each each) { return each.before.calls; })
        .column("calls_after", "Calls after", [](Each each) { return each.after.calls; })
        .column("bytes_before", "Bytes before", [](Each each) { return each.before.bytes; })
        .column("bytes_after", "Bytes after", [](Each each) { return each.after.bytes; });
    return sheet;
}

std::string describe(const Change& change) {
    const Item& item = change.either();
    std::string text = (item.kind == "computation" ? "computation before " : "") + item.function;
    if (!item.site.empty()) text += (item.file.empty() ? " in " : " at ") + item.site;
    if (change.before.kind.empty()) return text + " (new)";
    if (change.after.kind.empty()) return text + " (gone)";
    return change.before.site == item.site ? text : text + " (was " + change.before.site + ")";
}

Sheet runs_sheet(const Snapshot& before, const Snapshot& after) {
    using Each = const Snapshot*;
    return SheetOf<Each>({}, "runs", "Runs", {&before, &after})
        .column("path", "Trace", &Snapshot::path)
        .column("ranks", "Ranks", &Snapshot::ranks)
        .column("run_seconds", "Run time", [](Each run) { return Seconds{run->run_seconds}; })
        .column("parallel_efficiency", "Efficiency", [](Each run) { return Share{run->efficiency}; })
        .column("computation_seconds", "Computation", [](Each run) { return Seconds{run->computation}; })
        .column("mpi_seconds", "MPI", [](Each run) { return Seconds{run->mpi}; })
        .column("waiting_seconds", "Waiting", [](Each run) { return Seconds{run->waiting}; })
        .done();
}

}  // namespace

Snapshot::Snapshot(const Analysis& analysis, std::string trace_path) : path(std::move(trace_path)) {
    const Timeline& clock = analysis.definitions.timeline;
    const std::vector<RankSummary> summaries = summarise_ranks(analysis);
    const Efficiency overall = efficiency_of(summaries);
    ranks = summaries.size();
    run_seconds = clock.seconds(overall.run_time);
    efficiency = overall.parallel();
    for (const RankSummary& rank : summaries) {
        computation += clock.seconds(rank.run.computation());
        mpi += clock.seconds(rank.mpi.time);
        waiting += clock.seconds(rank.mpi.waiting);
    }
    for (const RowGroup& group : call_sites(analysis)) {
        const Site& site = site_of(analysis, group.context);
        // Builds in different folders are still the same program.
        Item item{"computation",
                  std::string(function_name(analysis, group.context)),
                  site_name(analysis, group.context),
                  site.file.substr(site.file.rfind('/') + 1),
                  site.function,
                  site.line};
        if (site.file.empty()) item.caller = item.site;
        item.seconds = clock.seconds(without(group.computation, group.spun));
        sites.push_back(item);
        item.kind = "mpi";
        item.seconds = clock.seconds(group.time);
        item.waiting = clock.seconds(group.waiting);
        item.calls = group.calls;
        item.bytes = group.sent + group.received;
        if (!bounds_run(group.kind)) sites.push_back(item);
    }
    for (const RowGroup& group : user_regions(analysis)) {
        regions.push_back({.kind = "region",
                           .function = std::string(region_name(analysis, group.region)),
                           .seconds = clock.seconds(group.inclusive),
                           .calls = group.calls,
                           .bytes = group.sent + group.received});
    }
}

std::vector<Sheet> compare(const Snapshot& before, const Snapshot& after) {
    using Each = const Change&;
    return {runs_sheet(before, after),
            change_sheet("call_sites", "Changes by call site, summed over ranks",
                         changes_between(before.sites, after.sites))
                .column("waiting_change_seconds", "Waiting",
                        [](Each each) { return SecondsChange{each.after.waiting - each.before.waiting}; })
                .column("text", "What", describe)
                .column("kind", "", [](Each each) { return each.either().kind; })
                .column("function", "", [](Each each) { return each.either().function; })
                .column("site_before", "", [](Each each) { return each.before.site; })
                .column("site_after", "", [](Each each) { return each.after.site; })
                .done(),
            change_sheet("regions", "Changes by user region", changes_between(before.regions, after.regions))
                .column("region", "Region", [](Each each) { return each.either().function; })
                .done()};
}

}  // namespace commtrail::report
