// The report of a made-up trace, and its tables as lines of text.
#pragma once

#include <algorithm>
#include <cmath>

#include "tests/unit/memory_trace.hpp"
#include "tools/report/report.hpp"

namespace commtrail {

using Texts = std::vector<std::string>;

/// The chosen columns of each row, with times in ticks.
inline Texts rows_of(const std::vector<report::Sheet>& sheets, const std::string& key, const Texts& columns) {
    const report::Sheet& sheet =
        *std::find_if(sheets.begin(), sheets.end(), [&](const report::Sheet& each) { return each.key == key; });
    Texts rows(sheet.rows);
    for (const std::string& name : columns) {
        const auto column =
            std::find_if(sheet.columns.begin(), sheet.columns.end(), [&](auto& c) { return c.key == name; });
        for (size_t row = 0; row < rows.size(); ++row) {
            const report::Cell cell = column->cell(row);
            if (!rows[row].empty()) rows[row] += ' ';
            if (const auto* text = std::get_if<std::string>(&cell)) {
                rows[row] += *text;
            } else if (column->unit == report::Unit::seconds || column->unit == report::Unit::seconds_change) {
                rows[row] += std::to_string(std::llround(std::get<double>(cell) * 1e9));
            } else {
                rows[row] += report::json_of(cell);
            }
        }
    }
    return rows;
}

struct Reported {
    explicit Reported(Trace& trace, const analysis::Scope& scope = {})
        : analysis(analysis::analyse(trace, scope, analysis::Drawing::yes)), report(trace, *analysis, "trace") {}

    Texts rows(const std::string& key, const Texts& columns) const { return rows_of(report.sheets, key, columns); }
    /// `KIND TICKS RANK CULPRIT`.
    Texts waits() const { return rows("wait_causes", {"kind", "seconds", "rank", "culprit"}); }
    Texts stretches() const {
        Texts all;
        for (const auto& each : analysis->critical_path.stretches) {
            all.push_back(std::to_string(raw(each.location)) + " until " + std::to_string(each.end.value));
        }
        return all;
    }
    uint64_t ideal() const { return report.efficiency.ideal_run_time.value; }

    std::unique_ptr<analysis::Analysis> analysis;
    report::Report report;
};

}  // namespace commtrail
