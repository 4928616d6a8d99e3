#include "tools/report/page.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "output/base/error.hpp"
#include "output/folder/folder.hpp"
#include "tools/report/page_data/detail.hpp"
#include "tools/report/page_data/overview.hpp"
#include "tools/status/status.hpp"

namespace commtrail::report {

using namespace analysis;
using page::shortened;

namespace {

/// All of the page up to its data, which the build puts together from page/ and the D3 library.
constexpr unsigned char page_start[] = {
#include "report_page.inc"
};

constexpr size_t longest_paragraph = 2000;

Json sheet_json(const Sheet& sheet) {
    constexpr size_t most_bytes = 700'000;
    constexpr size_t bytes_of_a_number = 12;
    constexpr std::array units{"text", "id", "count", "bytes", "seconds", "share", "seconds", "count"};
    Json columns = Json::array();
    for (const Column& column : sheet.columns)
        columns.push_back({{"key", column.key}, {"title", column.title}, {"unit", units.at(raw(column.unit))}});
    Json rows = Json::array();
    for (size_t row = 0, bytes = 0; row < sheet.rows && bytes < most_bytes; ++row) {
        Json& cells = rows.emplace_back(Json::array());
        const auto add = [&]<typename Value>(const Value& value) {
            bytes += bytes_of_a_number;
            if constexpr (std::is_same_v<Value, std::string>) {
                bytes += cells.emplace_back(shortened(value)).template get_ref<const std::string&>().size();
            } else if constexpr (std::is_same_v<Value, std::monostate>) {
                cells.push_back(nullptr);
            } else {
                cells.push_back(value);
            }
        };
        for (const Column& column : sheet.columns) std::visit(add, column.cell(row));
    }
    return {{"key", sheet.key},
            {"title", sheet.title},
            {"total", sheet.rows},
            {"isRecord", sheet.is_record},
            {"columns", std::move(columns)},
            {"rows", std::move(rows)}};
}

Json finding_json(const Report& report, const Finding& finding) {
    const auto lane = [&](LocationId location) {
        return location == LocationId::none ? -1 : static_cast<int64_t>(report.analysis.timeline->lane_of(location));
    };
    return {{"text", shortened(finding.text(), longest_paragraph)},
            {"kind", finding.kind},
            {"lane", lane(finding.worst.location)},
            {"culprit", lane(finding.worst_culprit)},
            {"begin", report.offset(finding.worst.begin).value},
            {"end", report.offset(finding.worst.end).value}};
}

/// What `commtrail status` says of a job that has not finished, and the ranks that it blames. Otherwise null.
Json status_of(const Report& report) {
    constexpr size_t longest_status = 50'000;
    const auto is_end = [](const Gap& gap) {
        return gap.kind == GapKind::unfinished || gap.kind == GapKind::died_of_signal;
    };
    if (!report.is_live && std::ranges::none_of(report.analysis.definitions.gaps, is_end)) return nullptr;
    try {
        const Status status = read_status(TraceFolder::named_by(report.path));
        if (status.all_finished) return nullptr;
        std::vector<int32_t> ranks;
        ranks.reserve(status.crashes.size() + status.deadlock.size());
        for (const Crash& crash : status.crashes) ranks.push_back(crash.rank);
        ranks.insert(ranks.end(), status.deadlock.begin(), status.deadlock.end());
        return {{"text", shortened(status_screen(status), longest_status)}, {"ranks", ranks}};
    } catch (const Error& error) {
        // The calls are still worth a page.
        return {{"text", fmt::format("The job has not finished, and its status is unknown: {}", error.what())},
                {"ranks", Json::array()}};
    }
}

/// The top of the page. It is plain JSON, so that it shows at once, and so that a search of the file finds it.
std::string summary_text(const Report& report) {
    constexpr size_t most_warnings = 100;
    std::vector<std::string> warnings = report.warnings();
    if (const size_t all = warnings.size(); all > most_warnings) {
        warnings.resize(most_warnings);
        warnings.push_back(fmt::format("And {} more.", all - most_warnings));
    }
    for (std::string& warning : warnings) warning = shortened(warning, longest_paragraph);
    Json findings = Json::array();
    for (const Finding& finding : report.findings) findings.push_back(finding_json(report, finding));
    const Json summary{{"path", report.path},
                       {"headline", report.headline()},
                       {"verdict", shortened(report.verdict(), longest_paragraph)},
                       {"status", status_of(report)},
                       {"warnings", warnings},
                       {"findings", std::move(findings)}};
    // In a script element, only a `<` can end or hide the closing tag.
    std::string safe;
    for (const char character : json_text(summary)) character == '<' ? safe += "\\u003c" : safe += character;
    return safe;
}

std::string overview_pack(Trace& trace, const Report& report) {
    page::Pack pack;
    page::Names names(report.analysis.definitions, pack);
    const Efficiency& run = report.efficiency;
    pack.json["run"] = {report.offset(run.begin).value, report.offset(run.begin + run.run_time).value};
    page::add_run(pack, names, report.analysis);
    page::add_traffic(pack, report.analysis);
    page::add_samples(pack, names, trace, report.analysis, report.hottest);
    const Report& whole = report.with_totals ? *report.with_totals : report;
    page::add_flame_graph(pack, names, call_tree(whole.analysis, whole.activities), whole.ranks);
    Json& sheets = pack.json["sheets"] = Json::array();
    for (const Sheet& sheet : report.sheets) {
        if (!sheet.title.empty()) sheets.push_back(sheet_json(sheet));
    }
    return pack.text();
}

std::string element(std::string_view id, std::string_view text) {
    return fmt::format("<script id=\"{}\" type=\"text/plain\">{}</script>\n", id, text);
}

}  // namespace

void check_page_path(const std::filesystem::path& path) {
    const bool exists = std::filesystem::exists(path);
    require_replaceable(path, "--html");
    if (access((exists ? path : std::filesystem::absolute(path).parent_path()).c_str(), W_OK) != 0) {
        throw Error("cannot write {}: {}", path.string(), std::generic_category().message(errno));
    }
}

std::string page_text(Trace& trace, Analysis& analysis, const Report& report) {
    constexpr size_t most_bytes = 19'999'000;
    std::string start(reinterpret_cast<const char*>(page_start), sizeof page_start);
    start += element("summary-data", summary_text(report)) + element("overview-data", overview_pack(trace, report));
    std::vector<ContextId> contexts;
    contexts.reserve(report.findings.size());
    for (const Finding& finding : report.findings) contexts.push_back(finding.context);
    const size_t room = most_bytes - std::min(most_bytes, start.size());
    return start + element("detail-data", page::detail_pack(trace, analysis, contexts, room)) + "</body>\n</html>\n";
}

}  // namespace commtrail::report
