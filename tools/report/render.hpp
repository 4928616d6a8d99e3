// Writes sheets as text and as JSON.
#pragma once

#include <span>

#include "output/base/output.hpp"
#include "tools/report/sheet.hpp"

namespace commtrail::report {

/// Changes when a member goes or changes its meaning.
inline constexpr int json_version = 1;

/// Under its title, with at most `top` rows. Nothing if it has no title or no rows.
void write_text(Output& out, const Sheet& sheet, size_t top);
/// One object, with a member for each sheet.
void write_json(Output& out, std::span<const Sheet> sheets);
std::string json_of(const Cell& cell);

}  // namespace commtrail::report
