#include "output/base/text_table.hpp"

#include <algorithm>

namespace commtrail {

/// Counts UTF-8 characters.
static size_t width_of(std::string_view text) {
    return static_cast<size_t>(
        std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string text_table(const std::vector<TextRow>& rows, std::string_view alignments) {
    constexpr size_t widest = 60;
    std::vector<size_t> widths(alignments.size());
    for (const TextRow& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], std::min(width_of(row[i]), widest));
    }
    std::string text;
    for (const TextRow& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - std::min(widths[i], width_of(row[i])), ' ');
            text += "  " + (alignments[i] == '<' ? row[i] + padding : padding + row[i]);
        }
        text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
}

}  // namespace commtrail
