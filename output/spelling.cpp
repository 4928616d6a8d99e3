#include "output/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace commtrail {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.size(); ++j) {
            const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, std::span<const std::string> known, size_t most_edits) {
    const auto nearest = std::min_element(known.begin(), known.end(), [&](const auto& a, const auto& b) {
        return edit_distance(typed, a) < edit_distance(typed, b);
    });
    if (nearest == known.end() || edit_distance(typed, *nearest) > std::clamp<size_t>(typed.size() / 3, 2, most_edits))
        return {};
    return "; did you mean " + *nearest + "?";
}

}  // namespace commtrail
