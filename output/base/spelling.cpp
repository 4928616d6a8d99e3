#include "output/base/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace commtrail {
namespace {

/// Counts letters that are added, dropped or replaced, and neighbours that have swapped places.
size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> before_last(b.size() + 1);
    std::vector<size_t> last(b.size() + 1);
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (size_t i = 1; i <= a.size(); ++i) {
        before_last.swap(last);
        last.swap(row);
        row[0] = i;
        for (size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), last[j] + 1, row[j - 1] + 1});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = std::min(row[j], before_last[j - 2] + 1);
        }
    }
    return row.back();
}

}  // namespace

std::string misspelt_word(std::string_view typed, std::span<const std::string> known) {
    std::string nearest;
    size_t too_far = std::clamp<size_t>(typed.size() / 3, 1, 6) + 1;
    for (const std::string& word : known) {
        const size_t distance = edit_distance(typed, word);
        if (distance >= too_far) continue;
        nearest = word;
        too_far = distance;
    }
    return nearest;
}

std::string nearest_word(std::string_view typed, std::span<const std::string> known) {
    if (std::string word = misspelt_word(typed, known); !word.empty()) return word;
    const std::string_view stem = typed.substr(std::min(typed.find_first_not_of('-'), typed.size()));
    const auto found = std::find_if(known.begin(), known.end(), [&](const std::string& word) {
        return (stem.size() >= 3 && word.find(stem) != std::string::npos) ||
               (word.size() >= 4 && typed.starts_with(word));
    });
    return found != known.end() ? *found : "";
}

std::string did_you_mean(std::string_view typed, std::span<const std::string> known) {
    const std::string word = nearest_word(typed, known);
    return word.empty() ? "" : "; did you mean " + word + "?";
}

}  // namespace commtrail
