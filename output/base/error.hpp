// The exception for bad usage or input. Its text says what happened, to which file or rank, and what to do next.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace commtrail {

class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace commtrail
