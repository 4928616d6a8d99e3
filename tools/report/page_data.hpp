// How the page's data is spelt.
#pragma once

#include <utility>

#include "output/base/output.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail::report {

/// JSON that is safe inside a script element, where only a `<` can end or hide the closing tag.
inline std::string literal(std::string_view text) {
    constexpr size_t longest_text = 400;
    const std::string shortened =
        text.size() > longest_text ? std::string(text.substr(0, longest_text)) + "..." : std::string(text);
    std::string safe;
    for (const char character : json_string(shortened)) character == '<' ? safe += "\\u003c" : safe += character;
    return safe;
}

template <typename Items, typename Write>
void write_list(Output& out, const Items& items, Write write) {
    out << '[';
    bool first = true;
    for (const auto& item : items) {
        if (!std::exchange(first, false)) out << ',';
        write(item);
    }
    out << ']';
}

}  // namespace commtrail::report
