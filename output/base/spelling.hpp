// Suggests the nearest known word for a mistyped one.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace commtrail {

/// The word of `known` that differs from `typed` only by a typing error, or empty.
std::string misspelt_word(std::string_view typed, std::span<const std::string> known);
/// The same, or else a word that `typed` shortens (`--depth`) or lengthens (`--output-dir`).
std::string nearest_word(std::string_view typed, std::span<const std::string> known);
/// `; did you mean WORD?` for the nearest word, or empty.
std::string did_you_mean(std::string_view typed, std::span<const std::string> known);

}  // namespace commtrail
