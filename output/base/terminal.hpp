// Messages for a terminal. They may quote any name or path, so their control characters are escaped.
#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

namespace commtrail {

/// `printable` for each line of `text`.
std::string printable_lines(std::string_view text);

/// Like fmt::print, but it escapes the text, and does not throw if the stream cannot be written.
template <typename... Args>
void print_message(std::FILE* stream, fmt::format_string<Args...> format, Args&&... args) {
    std::fputs(printable_lines(fmt::format(format, std::forward<Args>(args)...)).c_str(), stream);
}

}  // namespace commtrail
