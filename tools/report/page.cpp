#include "tools/report/page.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "output/base/error.hpp"
#include "output/folder/folder.hpp"
#include "tools/report/page_data.hpp"
#include "tools/report/page_timeline.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

/// All of the page up to its data, which the build puts together from page/ and the D3 library.
constexpr unsigned char page_start[] = {
#include "report_page.inc"
};

constexpr size_t most_bytes_of_a_sheet = 700'000;
constexpr size_t most_warnings = 100;
constexpr size_t widest_matrix = 256;

std::string brief(const Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell)) return literal(*text);
    if (const auto* number = std::get_if<double>(&cell)) return fmt::format("{:.5g}", *number);
    return json_of(cell);
}

void write_sheet(Output& out, const Sheet& sheet) {
    constexpr std::array units{"text", "id", "count", "bytes", "seconds", "share", "seconds", "count"};
    out << "{\"key\":" << literal(sheet.key) << ",\"title\":" << literal(sheet.title) << ",\"total\":" << sheet.rows
        << ",\"isRecord\":" << json_of(sheet.is_record) << ",\"columns\":";
    write_list(out, sheet.columns, [&](const Column& column) {
        out << "{\"key\":" << literal(column.key) << ",\"title\":" << literal(column.title)
            << ",\"unit\":" << literal(units.at(raw(column.unit))) << '}';
    });
    out << ",\"rows\":[";
    for (size_t row = 0, bytes = 0; row < sheet.rows && bytes < most_bytes_of_a_sheet; ++row) {
        std::string cells;
        for (const Column& column : sheet.columns) cells += (cells.empty() ? "[" : ",") + brief(column.cell(row));
        out << (row == 0 ? "" : ",") << cells << ']';
        bytes += cells.size() + 2;
    }
    out << "]}";
}

/// Ranks are taken together in blocks where there are too many.
void write_matrix(Output& out, const Matrix& matrix, size_t ranks) {
    const size_t block = ranks / widest_matrix + (ranks % widest_matrix != 0 || ranks == 0);
    const size_t side = (ranks + block - 1) / block;
    std::vector<Matrix::Pair> cells(side * side);
    matrix.for_each([&](const Matrix::Pair& pair) {
        const size_t from = static_cast<size_t>(raw(pair.from)) / block;
        const size_t to = static_cast<size_t>(raw(pair.to)) / block;
        Matrix::Pair& cell = cells[from * side + to];
        cell = {cell += pair, static_cast<WorldRank>(from), static_cast<WorldRank>(to)};
    });
    std::erase_if(cells, [](const Flow& cell) { return cell.messages == 0; });
    out << "{\"ranks\":" << ranks << ",\"block\":" << block << ",\"cells\":";
    write_list(out, cells, [&](const auto& cell) {
        out << raw(cell.from) << ',' << raw(cell.to) << ',' << cell.messages << ',' << cell.bytes.value;
    });
    out << '}';
}

}  // namespace

void check_page_path(const std::filesystem::path& path) {
    const bool exists = std::filesystem::exists(path);
    require_replaceable(path, "--html");
    if (access((exists ? path : std::filesystem::absolute(path).parent_path()).c_str(), W_OK) != 0) {
        throw Error("cannot write {}: {}", path.string(), std::generic_category().message(errno));
    }
}

void write_page(Output& out, const Report& report) {
    const Analysis& analysis = report.analysis;
    std::vector<std::string> warnings = report.warnings();
    if (const size_t all = warnings.size(); all > most_warnings) {
        warnings.resize(most_warnings);
        warnings.push_back(fmt::format("And {} more.", all - most_warnings));
    }

    out << std::string_view(reinterpret_cast<const char*>(page_start), sizeof page_start);
    out << R"(<script id="data" type="application/json">{"path":)" << literal(report.path)
        << ",\"headline\":" << literal(report.headline()) << ",\"verdict\":" << literal(report.verdict())
        << ",\"warnings\":";
    write_list(out, warnings, [&](const std::string& warning) { out << literal(warning); });
    write_timeline(out, report);
    out << ",\"messages\":";
    write_matrix(out, analysis.traffic.messages, analysis.definitions.processes.size());
    out << ",\"oneSided\":";
    write_matrix(out, analysis.traffic.one_sided, analysis.definitions.processes.size());
    out << ",\"sheets\":";
    std::vector<const Sheet*> titled;
    for (const Sheet& sheet : report.sheets) {
        if (!sheet.title.empty()) titled.push_back(&sheet);
    }
    write_list(out, titled, [&](const Sheet* sheet) { write_sheet(out, *sheet); });
    out << "}</script>\n</body>\n</html>\n";
}

}  // namespace commtrail::report
