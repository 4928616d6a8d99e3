// The linear correction from one process's clock to the trace's clock.
#pragma once

#include <cmath>
#include <optional>

#include "commset/ids.hpp"

namespace commtrail {

/// The process's clock read `local` when the trace's read `local + offset`.
struct ClockOffset {
    Ticks local{};
    int64_t offset = 0;
};

/// Interpolates between two offsets, as OTF2's readers do. By default the clocks are the same.
struct ClockCorrection {
    ClockOffset start{};
    ClockOffset end{};

    bool is_identity() const { return start.offset == 0 && end.offset == 0; }
    double slope() const {
        if (end.local <= start.local) return 0;
        return static_cast<double>(end.offset - start.offset) / static_cast<double>((end.local - start.local).value);
    }
    Ticks to_trace(Ticks local) const {
        const auto since = static_cast<double>(static_cast<int64_t>((local - start.local).value));
        return {local.value + static_cast<uint64_t>(start.offset) +
                static_cast<uint64_t>(std::llrint(slope() * since))};
    }
    Ticks to_local(Ticks trace) const {
        const auto since = static_cast<double>(static_cast<int64_t>((trace - to_trace(start.local)).value));
        return {start.local.value + static_cast<uint64_t>(std::llrint(since / (1 + slope())))};
    }
};

}  // namespace commtrail
