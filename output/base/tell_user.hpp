// The tracer's only output.
#pragma once

#include <unistd.h>

#include "output/base/file.hpp"

namespace commtrail {

/// Writes to standard error, in one piece, without a signal if nobody reads it.
inline void tell_user(std::string_view text) {
    const QuietSignals quiet;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace commtrail
