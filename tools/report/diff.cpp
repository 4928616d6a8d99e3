#include "tools/report/diff.hpp"

#include <fmt/format.h>

#include <cmath>

#include "output/model/definition_labels.hpp"
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

using Item = Snapshot::Item;

/// One side is blank where the call site is in one run only.
struct Difference {
    Item before;
    Item after;

    const Item& either() const { return after.kind.empty() ? before : after; }
    double size() const { return std::abs(after.seconds - before.seconds); }
};

/// An edit moves the lines below it. So the calls of one MPI function through the same functions are paired in
/// their order if both runs have equally many, and else by their lines.
void pair_up(std::vector<Item> before, std::vector<Item> after, std::vector<Difference>& changes) {
    const auto earlier = [](const Item& a, const Item& b) {
        return std::tie(a.lines, a.path) < std::tie(b.lines, b.path);
    };
    std::sort(before.begin(), before.end(), earlier);
    std::sort(after.begin(), after.end(), earlier);
    // A line that both have, at different positions in the order, shows that other calls ran, and not that lines moved.
    bool in_order = before.size() == after.size();
    for (size_t i = 0; in_order && i < before.size(); ++i) {
        in_order =
            before[i].path == after[i].path || !std::binary_search(after.begin(), after.end(), before[i], earlier);
    }
    for (auto a = before.begin(), b = after.begin(); a != before.end() || b != after.end();) {
        const bool take_a = in_order || b == after.end() || (a != before.end() && !earlier(*b, *a));
        const bool take_b = in_order || a == before.end() || (b != after.end() && !earlier(*a, *b));
        changes.push_back({take_a ? *a++ : Item{}, take_b ? *b++ : Item{}});
    }
}

std::vector<Difference> changes_between(const std::vector<Item>& before, const std::vector<Item>& after) {
    std::map<std::array<std::string_view, 4>, std::array<std::vector<Item>, 2>> alike;
    for (const Item& item : before) alike[{item.kind, item.function, item.file, item.callers}][0].push_back(item);
    for (const Item& item : after) alike[{item.kind, item.function, item.file, item.callers}][1].push_back(item);
    std::vector<Difference> changes;
    for (auto& [key, sides] : alike) pair_up(std::move(sides[0]), std::move(sides[1]), changes);
    std::erase_if(changes, [](const Difference& change) {
        return change.size() == 0 && change.before.waiting == change.after.waiting &&
               change.before.calls == change.after.calls && change.before.bytes == change.after.bytes;
    });
    return costliest_first(std::move(changes), &Difference::size);
}

SheetOf<Difference> time_sheet(const char* key, const char* title, std::vector<Difference> changes) {
    using Each = const Difference&;
    SheetOf sheet({}, key, title, std::move(changes));
    sheet
        .column("change_seconds", "Change",
                [](Each each) { return SecondsChange{each.after.seconds - each.before.seconds}; })
        .column("seconds_before", "Before", [](Each each) { return Seconds{each.before.seconds}; })
        .column("seconds_after", "After", [](Each each) { return Seconds{each.after.seconds}; });
    return sheet;
}

SheetOf<Difference> change_sheet(const char* key, const char* title, std::vector<Difference> changes) {
    using Each = const Difference&;
    SheetOf sheet = time_sheet(key, title, std::move(changes));
    sheet.column("calls_before", "Calls before", [](Each each) { return each.before.calls; })
        .column("calls_after", "Calls after", [](Each each) { return each.after.calls; })
        .column("bytes_before", "Bytes before", [](Each each) { return each.before.bytes; })
        .column("bytes_after", "Bytes after", [](Each each) { return each.after.bytes; });
    return sheet;
}

std::string describe(const Difference& change) {
    const Item& item = change.either();
    std::string text = (item.kind == "computation" ? "computation before " : "") + item.function;
    if (!item.site.empty()) text += (item.file.empty() ? " in " : " at ") + item.site_text;
    if (change.before.kind.empty()) return text + " (new)";
    if (change.after.kind.empty()) return text + " (gone)";
    return change.before.site == item.site ? text : text + " (was " + change.before.site + ")";
}

double quotient(double part, double whole) { return whole > 0 ? part / whole : 0; }

Sheet runs_sheet(const std::vector<Snapshot>& runs) {
    using Each = const Snapshot&;
    const Snapshot& first = runs.front();
    const auto share = [](auto get) { return [get](Each run) { return Share{std::invoke(get, run.efficiency)}; }; };
    const auto scaling = [&](Each run) { return quotient(first.computation, run.computation); };
    return SheetOf<Snapshot>({}, "runs", "Runs", runs.size(), [&](size_t row) -> Each { return runs[row]; })
        .column("path", "Trace", &Snapshot::path)
        .column("ranks", "Ranks", &Snapshot::ranks)
        .column("run_seconds", "Run time", [](Each run) { return Seconds{run.run_seconds}; })
        .column("speedup", "Speed-up", [&](Each run) { return Factor{quotient(first.run_seconds, run.run_seconds)}; })
        .column("global_efficiency", "",
                [scaling](Each run) { return Share{scaling(run) * run.efficiency.parallel()}; })
        .column("computation_scaling", "Computation scaling", [scaling](Each run) { return Share{scaling(run)}; })
        .column("parallel_efficiency", "Efficiency", share(&Efficiency::parallel))
        .column("load_balance", "= balance", share(&Efficiency::load_balance))
        .column("serialisation", "x serialisation", share(&Efficiency::serialisation))
        .column("transfer", "x transfer", share(&Efficiency::transfer))
        .column("computation_seconds", "Outside MPI", [](Each run) { return Seconds{run.computation}; })
        .column("mpi_seconds", "MPI", [](Each run) { return Seconds{run.mpi}; })
        .column("waiting_seconds", "Waiting", [](Each run) { return Seconds{run.waiting}; })
        .done();
}

/// With perfect scaling, the time of a call path summed over ranks would be the same in all runs.
Sheet scaling_sheet(const std::vector<Snapshot>& runs) {
    struct Growth {
        std::string_view path;
        double fewest;
        double most;

        double loss() const { return most - fewest; }
    };
    const auto [fewest, most] =
        std::minmax_element(runs.begin(), runs.end(), [](const auto& a, const auto& b) { return a.ranks < b.ranks; });
    std::vector<Growth> growths;
    for (const auto& [path, seconds] : most->call_paths) {
        const auto found = fewest->call_paths.find(path);
        const Growth growth{path, found == fewest->call_paths.end() ? 0 : found->second, seconds};
        if (fewest->ranks < most->ranks && growth.loss() > 0) growths.push_back(growth);
    }
    using Each = const Growth&;
    const double all = most->run_seconds * static_cast<double>(most->ranks);
    return SheetOf({}, "scaling",
                   fmt::format("Call paths that scale worst from {} to {} ranks, summed over ranks", fewest->ranks,
                               most->ranks),
                   costliest_first(std::move(growths), &Growth::loss))
        .column("change_seconds", "Change", [](Each each) { return SecondsChange{each.loss()}; })
        .column("share", "Of the larger run", [all](Each each) { return Share{quotient(each.loss(), all)}; })
        .column("seconds_before", "Fewest ranks", [](Each each) { return Seconds{each.fewest}; })
        .column("seconds_after", "Most ranks", [](Each each) { return Seconds{each.most}; })
        .column("path", "Call path", &Growth::path)
        .done();
}

std::map<std::string, double> own_times(const std::vector<TreeNode>& tree, const Timeline& clock) {
    std::map<std::string, double> times;
    std::vector<std::string> paths;  // By depth.
    for (const TreeNode& node : tree) {
        paths.resize(node.depth);
        if (!paths.empty()) times[paths.back()] -= clock.seconds(node.time());
        paths.push_back((paths.empty() ? "" : paths.back() + " > ").append(node.name));
        times[paths.back()] += clock.seconds(node.time());
    }
    return times;
}

Item item_of(const Analysis& analysis, ContextId context) {
    const Site& site = site_of(analysis, context);
    // Builds in different folders are still the same program.
    const std::string_view file = std::string_view(site.file).substr(0, site.file.rfind("+0x"));
    Item item{.kind = "computation",
              .function = std::string(function_name(analysis, context)),
              .site = site_name(analysis, context),
              .file = std::string(file.substr(file.rfind('/') + 1)),
              .path = path_name(analysis, context),
              .site_text = site_text(analysis, context)};
    if (site.file.empty()) item.callers = item.site;
    for (const SiteId frame : path_of(analysis.definitions, analysis.profile.contexts[context].site)) {
        item.callers += analysis.definitions.sites[frame].function + '\n';
        item.lines.push_back(analysis.definitions.sites[frame].line);
    }
    std::reverse(item.lines.begin(), item.lines.end());
    return item;
}

}  // namespace

Snapshot::Snapshot(const Analysis& analysed, std::string trace_path)
    : path(std::move(trace_path)), has_totals(analysed.with_totals != nullptr), lacks_start(analysed.lacks_start) {
    const Analysis& analysis = analysed.whole_run();
    const Timeline& clock = analysis.definitions.timeline;
    const Activities activities(analysis);
    const std::vector<RankSummary> summaries = summarise_ranks(analysis, activities);
    efficiency = efficiency_of(summaries);
    ranks = summaries.size();
    run_seconds = clock.seconds(efficiency.run_time);
    call_paths = own_times(call_tree(analysis, activities), clock);
    for (const HotFunction& function : hot_functions(analysis))
        functions.push_back(
            {.kind = "function", .function = std::string(function.name), .seconds = clock.seconds(function.time)});
    for (const RankSummary& rank : summaries) {
        computation += clock.seconds(rank.run.computation());
        mpi += clock.seconds(rank.mpi.time);
        waiting += clock.seconds(rank.mpi.waiting);
    }
    for (const RowGroup& group : analysis::call_paths(analysis)) {
        Item item = item_of(analysis, group.context);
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

std::vector<Sheet> compare(const std::vector<Snapshot>& runs) {
    const Snapshot& before = runs.front();
    const Snapshot& after = runs.back();
    using Each = const Difference&;
    std::vector<Sheet> sheets{
        runs_sheet(runs), scaling_sheet(runs),
        time_sheet("functions", "Changes by function that computes, summed over ranks",
                   changes_between(before.functions, after.functions))
            .column("function", "Function", [](Each each) { return each.either().function; })
            .done(),
        change_sheet("call_sites", "Changes by call site, summed over ranks",
                     changes_between(before.sites, after.sites))
            .column("waiting_change_seconds", "Waiting",
                    [](Each each) { return SecondsChange{each.after.waiting - each.before.waiting}; })
            .column("text", "What", describe)
            .column("kind", "", [](Each each) { return each.either().kind; })
            .column("function", "", [](Each each) { return each.either().function; })
            .column("path", "", [](Each each) { return each.either().path; })
            .column("site_before", "", [](Each each) { return each.before.site; })
            .column("site_after", "", [](Each each) { return each.after.site; })
            .done(),
        change_sheet("regions", "Changes by user region", changes_between(before.regions, after.regions))
            .column("region", "Region", [](Each each) { return each.either().function; })
            .done()};
    for (Sheet& sheet : sheets) {
        if (std::ranges::any_of(runs, &Snapshot::has_totals))
            sheet.blank({"serialisation", "transfer", "waiting_seconds", "waiting_change_seconds"});
        if (std::ranges::any_of(runs, &Snapshot::lacks_start))
            sheet.blank({"speedup", "global_efficiency", "computation_scaling"});
    }
    return sheets;
}

}  // namespace commtrail::report
