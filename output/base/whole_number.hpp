// Reads a whole number from text.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace commtrail {

/// Empty unless all of `text` is a number that fits.
template <typename Number>
std::optional<Number> whole_number(std::string_view text, int base = 10) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
    return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace commtrail
