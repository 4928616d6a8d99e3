// The tracer's only output.
#pragma once

#include <unistd.h>

#include "output/base/file.hpp"
#include "output/base/terminal.hpp"

namespace commtrail {

/// Writes to standard error, in one piece, without a signal if nobody reads it.
inline void tell_user(std::string_view message) {
    const QuietSignals quiet;
    const std::string text = printable_lines(message);
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace commtrail
