#include "tools/report/report.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "output/model/definition_labels.hpp"

namespace commtrail::report {
namespace {

Sheet trace_sheet(const Report& report) {
    const Definitions& definitions = report.analysis.definitions;
    const auto constant = [](auto value) { return [value](int) { return value; }; };
    return SheetOf<int>::record(report.clock, "trace", "", 0)
        .column("path", "", constant(report.path))
        .column("creator", "", constant(definitions.creator))
        .column("ranks", "", constant(uint64_t{definitions.processes.size()}))
        .column("threads", "", constant(uint64_t{definitions.locations.size()}))
        .column("events", "", constant(report.analysis.events))
        .column("seconds", "", constant(report.offset(report.clock.end)))
        .column("from", "", constant(report.offset(report.analysis.scope.clamp(report.clock.begin))))
        .column("to", "", constant(report.offset(report.analysis.scope.clamp(report.clock.end))))
        .column("has_totals", "", constant(report.analysis.with_totals != nullptr))
        .column("live", "", constant(report.is_live))
        .done();
}

Sheet sentence_sheet(const Report& report, const char* key, const std::vector<std::string>& sentences) {
    return SheetOf(report.clock, key, "", sentences).column("text", "", std::identity()).done();
}

Sheet findings_sheet(const Report& report) {
    const Analysis& analysis = report.analysis;
    return SheetOf(report.clock, "findings", "", report.findings)
        .column("cause", "", &Finding::cause)
        .column("origin", "", &Finding::origin)
        .column("cause_function", "", &Finding::cause_function)
        .column("cause_site", "",
                [&](const Finding& finding) { return place_label(analysis.definitions, finding.cause_site); })
        .column("gain_seconds", "", &Finding::gain)
        .column("kind", "", &Finding::kind)
        .column("text", "", &Finding::text)
        .column("seconds", "", &Finding::time)
        .column("share", "", [](const Finding& finding) { return Share{finding.share}; })
        .column("rank", "", &Finding::rank)
        .column("function", "", [&](const Finding& finding) { return function_name(analysis, finding.context); })
        .column("site", "", [&](const Finding& finding) { return site_name(analysis, finding.context); })
        .column("culprit", "", &Finding::culprit)
        .column("culprit_site", "",
                [&](const Finding& finding) { return site_name(analysis, finding.culprit_context); })
        .column("from", "", [&](const Finding& finding) { return report.offset(finding.worst.begin); })
        .column("to", "", [&](const Finding& finding) { return report.offset(finding.worst.end); })
        .done();
}

const char* how_to_allow_perf(int error) {
    if (error == EACCES || error == EPERM) {
        return "Set kernel.perf_event_paranoid to 2 or less, and in a container allow the system call perf_event_open.";
    }
    return error == ENOMEM ? "Raise the limit on locked memory (ulimit -l)." : "The kernel must offer perf_event_open.";
}

/// One sentence for all ranks, or none.
std::optional<std::string> perf_denial(const Analysis& analysis) {
    std::vector<WorldRank> denied;
    analysis.samples.resources.for_each([&](WorldRank rank, const analysis::Resources& resources) {
        if (resources.perf_error != 0) denied.push_back(rank);
    });
    if (denied.empty()) return std::nullopt;
    const int error = analysis.samples.resources[denied[0]].perf_error;
    return fmt::format("The functions that compute are unknown on {}, where perf was denied ({}). {}",
                       ranks_label(denied), std::generic_category().message(error), how_to_allow_perf(error));
}

std::vector<std::string> flaws_of(const Trace& trace, const Analysis& analysis) {
    std::vector<std::string> flaws = trace.flaws();
    const auto add = [&](uint64_t count, const char* what) {
        if (count > 0)
            flaws.push_back(
                fmt::format("{}: {}. 'commtrail check' tells which of them are faults.", what, count_label(count)));
    };
    add(analysis.mismatches.sends_alone, "Sends without a receive, whose waiting is not counted");
    add(analysis.mismatches.receives_alone, "Receives without a send, whose waiting is not counted");
    add(analysis.mismatches.received_early, "Messages that arrive before they leave, as the clocks disagree");
    if (const auto denial = perf_denial(analysis)) flaws.push_back(*denial);
    const auto& contexts = analysis.profile.contexts;
    if (std::all_of(contexts.begin(), contexts.end(),
                    [](const auto& context) { return context.kind == FunctionKind::user; })) {
        // An archive that defines no MPI function has said so itself.
        if (std::find(flaws.begin(), flaws.end(), no_mpi_calls) == flaws.end()) flaws.emplace_back(no_mpi_calls);
    }
    return flaws;
}

/// `the last 28.9 ms`.
std::string kept_part(const Report& report) {
    return "the last " + seconds_label(report.clock.seconds(without(report.clock.end, report.analysis.scope.from)));
}

/// Takes the sheets that totals can fill from the whole run, and says of all else that it covers less.
void cover_whole_run(Report& report) {
    const std::set<std::string_view> whole{"efficiency", "time",          "hot_functions", "call_tree", "functions",
                                           "call_sites", "regions",       "ranks",         "resources", "polling",
                                           "matrix",     "message_sizes", "rma_matrix"};
    std::vector<Sheet>& totals = report.with_totals->sheets;
    for (Sheet& sheet : report.sheets) {
        if (!whole.contains(sheet.key)) {
            if (!sheet.title.empty()) sheet.title += ", in " + kept_part(report);
            continue;
        }
        sheet = *std::ranges::find(totals, sheet.key, &Sheet::key);
        for (Column& column : sheet.columns) {
            if (column.key == "waiting_seconds") column.title += " (kept part)";
        }
        sheet.blank(
            {"ideal_seconds", "serialisation", "transfer", "waiting", "originated_seconds", "critical_path_seconds"});
    }
}

}  // namespace

Report::Report(const Trace& trace, const Analysis& analysed, std::string trace_path)
    : analysis(analysed),
      clock(analysed.definitions.timeline),
      path(std::move(trace_path)),
      is_live(trace.is_live()),
      activities(analysed),
      ranks(summarise_ranks(analysed, activities)),
      sites(call_sites(analysed)),
      hottest(hot_functions(analysed)),
      efficiency(efficiency_of(ranks)) {
    if (analysis.has_totals) {
        for (const auto add : {add_efficiency_sheets, add_function_sheets, add_profile_sheets, add_traffic_sheets})
            add(*this);
        return;
    }
    findings = find_findings(analysis, activities, ranks);
    flaws = flaws_of(trace, analysis);
    sheets = {trace_sheet(*this), sentence_sheet(*this, "gaps", sentences_of(analysis.definitions.gaps)),
              sentence_sheet(*this, "flaws", flaws), findings_sheet(*this)};
    for (const auto add : {add_efficiency_sheets, add_function_sheets, add_origin_sheets, add_wait_sheets,
                           add_path_sheets, add_profile_sheets, add_traffic_sheets, add_balancer_sheets})
        add(*this);
    if (!analysis.with_totals) return;
    with_totals = std::make_unique<Report>(trace, *analysis.with_totals, path);
    cover_whole_run(*this);
}

std::string Report::headline() const {
    const size_t size = analysis.definitions.processes.size();
    const auto at = [&](Ticks time) { return clock.seconds(offset(time)); };
    std::string text = fmt::format("{}, {}, {} events", count_label(size, "rank"), seconds_label(at(clock.end)),
                                   count_label(analysis.events));
    const analysis::Scope& scope = analysis.scope;
    if (!scope.ranks.empty()) {
        std::vector<WorldRank> chosen;
        for (const analysis::RankSummary& summary : ranks) chosen.push_back(summary.rank);
        text += "; only " + ranks_label(chosen);
    }
    if (with_totals) return text + "; waits and findings only of " + kept_part(*this);
    if (scope.from > clock.begin || scope.to < clock.end) {
        text += fmt::format("; only from {:.6f} s to {:.6f} s", at(scope.from), at(scope.clamp(clock.end)));
    }
    return text;
}

std::string Report::verdict() const {
    const Report& whole = with_totals ? *with_totals : *this;
    Ticks all;
    Ticks outside;
    Ticks sampled;
    for (const analysis::RankSummary& rank : whole.ranks) {
        all += rank.run.length();
        outside += rank.run.computation();
    }
    for (const analysis::HotFunction& function : whole.hottest) sampled += function.time;
    std::string text = "None: no one change would save 5% of the run.";
    if (with_totals) {
        text = fmt::format("None in {}, whose events were kept{}. Over the whole run, the load balance is {}.",
                           kept_part(*this), keeps_too_little(analysis) ? ": that is too short to tell" : "",
                           percent_label(whole.efficiency.load_balance));
    }
    if (all == Ticks{}) return text;
    text += fmt::format(" The ranks spend {} of their time outside MPI", percent_label(analysis::ratio(outside, all)));
    if (whole.hottest.empty() || whole.hottest[0].busiest == SiteId::none) return text + '.';
    return text + fmt::format(", and {} of the computation is in {}.",
                              percent_label(analysis::ratio(whole.hottest[0].time, sampled)),
                              function_with_caller(whole.analysis, whole.hottest[0].busiest));
}

std::vector<std::string> Report::warnings() const {
    std::vector<std::string> all = sentences_of(analysis.definitions.gaps);
    if (with_totals) {
        all.push_back(
            "The run time, the profile, the call tree and the matrices cover the whole run. Waits, findings and the "
            "critical path cover " +
            kept_part(*this) + '.');
    }
    if (is_live) all.emplace_back("The job is still running.");
    all.insert(all.end(), flaws.begin(), flaws.end());
    return all;
}

void write_findings(Output& out, const Report& report) {
    out << printable(report.path) << ": " << report.headline() << "\n\nFindings\n";
    size_t number = 0;
    for (const Finding& finding : report.findings) {
        std::string margin = fmt::format("  {}. ", ++number);
        for (const std::string& sentence : finding.sentences)
            out << std::exchange(margin, "     ") << printable(sentence) << '\n';
    }
    if (number == 0) out << "  " << printable(report.verdict()) << '\n';
    const std::vector<std::string> warnings = report.warnings();
    if (!warnings.empty()) out << "\nGaps and flaws\n";
    for (const std::string& warning : warnings) out << "  " << printable(warning) << '\n';
}

}  // namespace commtrail::report
