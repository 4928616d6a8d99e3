#include "tools/text/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace commtrail {

using namespace std::chrono_literals;

Progress::Progress(std::string doing, const Definitions& definitions)
    : doing_(std::move(doing)), due_(std::chrono::steady_clock::now() + 500ms), on_terminal_(isatty(STDERR_FILENO)) {
    for (const Location& location : definitions.locations) total_ += location.events;
}

Progress::~Progress() {
    if (shown_) std::fputs("\r\033[K", stderr);
}

void Progress::show() {
    const auto now = std::chrono::steady_clock::now();
    if (!on_terminal_ || now < due_) return;
    due_ = now + 100ms;
    shown_ = true;
    // The total is an estimate, and some traces give none.
    const std::string share = total_ == 0 ? "" : fmt::format(" ({}%)", std::min<uint64_t>(done_ * 100 / total_, 99));
    fmt::print(stderr, "\r{}: {:.1f} million events{}\033[K", doing_, static_cast<double>(done_) / 1e6, share);
}

}  // namespace commtrail
