// How every command lays out a table as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace commtrail {

using TextRow = std::vector<std::string>;

/// An indented line for each row. `alignments` has `<` or `>` for each column, as in a format string. A very long cell
/// overflows its column and does not widen the other rows.
std::string text_table(const std::vector<TextRow>& rows, std::string_view alignments);

}  // namespace commtrail
