// The tracer's only output.
#pragma once

#include <unistd.h>

#include "output/base/file.hpp"
#include "output/base/terminal.hpp"

namespace commtrail {

/// The tracer replaces this, because the traced program may use descriptor 2 for a file of its own.
inline int (*find_standard_error)() = [] { return STDERR_FILENO; };

/// Writes to standard error, in one piece, without a signal if nobody reads it.
inline void tell_user(std::string_view message) {
    const QuietSignals quiet;
    const std::string text = printable_lines(message);
    [[maybe_unused]] const ssize_t written = write(find_standard_error(), text.data(), text.size());
}

}  // namespace commtrail
