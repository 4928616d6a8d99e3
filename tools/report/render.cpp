#include "tools/report/render.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "output/base/labels.hpp"
#include "output/base/text_table.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail::report {
namespace {

std::string text_of(const Cell& cell, Unit unit) {
    if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
    if (const auto* number = std::get_if<uint64_t>(&cell)) {
        if (unit == Unit::bytes) return bytes_label(Bytes{*number});
        return unit == Unit::id ? std::to_string(*number) : count_label(*number);
    }
    if (const auto* number = std::get_if<double>(&cell)) {
        if (unit == Unit::factor) return fmt::format("{:.2f}", *number);
        if (unit == Unit::share) return percent_label(*number);
        return (unit == Unit::seconds_change && *number > 0 ? "+" : "") + seconds_label(*number);
    }
    return "-";
}

void write_object(Output& out, const Sheet& sheet, size_t row) {
    for (const Column& column : sheet.columns) {
        out << (&column == sheet.columns.data() ? "{\"" : ", \"") << column.key << "\": " << json_of(column.cell(row));
    }
    out << '}';
}

}  // namespace

void write_text(Output& out, const Sheet& sheet, size_t top) {
    if (sheet.title.empty() || sheet.rows == 0) return;
    std::vector<size_t> rows(std::min(sheet.rows, top));
    std::iota(rows.begin(), rows.end(), 0);
    if (sheet.rows_for_text) rows = sheet.rows_for_text(top);
    const size_t shown = rows.size();
    std::vector<TextRow> lines(sheet.is_record ? 0 : shown + 1);
    std::string alignments = sheet.is_record ? "<>" : "";
    for (const Column& column : sheet.columns) {
        if (column.title.empty()) continue;
        if (sheet.is_record) {
            lines.push_back({column.title, text_of(column.cell(0), column.unit)});
            continue;
        }
        if (std::all_of(rows.begin(), rows.end(), [&](size_t row) { return column.cell(row) == Cell(); })) continue;
        alignments += column.unit == Unit::text ? '<' : '>';
        lines[0].push_back(column.title);
        for (size_t row = 0; row < shown; ++row) lines[row + 1].push_back(text_of(column.cell(rows[row]), column.unit));
    }
    out << '\n' << sheet.title << '\n' << text_table(lines, alignments);
    if (shown < sheet.rows) out << "  and " << count_label(sheet.rows - shown) << " more\n";
}

std::string json_of(const Cell& cell) {
    return std::visit(
        []<typename Value>(const Value& value) -> std::string {
            if constexpr (std::is_same_v<Value, std::monostate>) {
                return "null";
            } else if constexpr (std::is_same_v<Value, std::string>) {
                return json_string(value);
            } else {
                return fmt::format("{}", value);
            }
        },
        cell);
}

void write_json(Output& out, std::span<const Sheet> sheets) {
    out << "{\n  \"version\": " << json_version;
    for (const Sheet& sheet : sheets) {
        out << ",\n  \"" << sheet.key << "\": ";
        if (sheet.is_record) {
            write_object(out, sheet, 0);
            continue;
        }
        out << '[';
        for (size_t row = 0; row < sheet.rows; ++row) {
            out << (row == 0 ? "\n    " : ",\n    ");
            write_object(out, sheet, row);
        }
        out << (sheet.rows == 0 ? "]" : "\n  ]");
    }
    out << "\n}\n";
}

}  // namespace commtrail::report
