// The correction from one process's clock to the trace's clock.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "commset/ids.hpp"

namespace commtrail {

/// The process's clock read `local` when the trace's read `local + offset`.
struct ClockOffset {
    Ticks local{};
    int64_t offset = 0;

    Ticks on_trace() const { return {local.value + static_cast<uint64_t>(offset)}; }
};

/// Interpolates between offsets, and extrapolates outside them, as OTF2's readers do. By default the clocks are the
/// same.
struct ClockCorrection {
    ClockOffset start{};
    ClockOffset end{};
    std::vector<ClockOffset> bends{};  ///< In order, between `start` and `end`. None if the clock ran evenly.

    /// `offsets` are in order, and at least one.
    static ClockCorrection through(const std::vector<ClockOffset>& offsets) {
        ClockCorrection correction{offsets.front(), offsets.back()};
        correction.end.local = std::max(correction.end.local, correction.start.local + Ticks{1});
        if (offsets.size() > 2) correction.bends.assign(offsets.begin() + 1, offsets.end() - 1);
        return correction;
    }
    std::vector<ClockOffset> offsets() const {
        std::vector<ClockOffset> all(bends.size() + 2, start);
        std::copy(bends.begin(), bends.end(), all.begin() + 1);
        all.back() = end;
        return all;
    }

    bool is_identity() const { return start.offset == 0 && end.offset == 0 && bends.empty(); }
    /// The mean over the whole run.
    double slope() const { return Piece{start, end}.slope(); }
    Ticks to_trace(Ticks local) const {
        const Piece piece = piece_after([&](const ClockOffset& bend) { return bend.local < local; });
        const auto since = static_cast<double>(static_cast<int64_t>((local - piece.from.local).value));
        return {local.value + static_cast<uint64_t>(piece.from.offset) +
                static_cast<uint64_t>(std::llrint(piece.slope() * since))};
    }
    Ticks to_local(Ticks trace) const {
        const Piece piece = piece_after([&](const ClockOffset& bend) { return bend.on_trace() < trace; });
        const auto since = static_cast<double>(static_cast<int64_t>((trace - piece.from.on_trace()).value));
        return {piece.from.local.value + static_cast<uint64_t>(std::llrint(since / (1 + piece.slope())))};
    }

private:
    struct Piece {
        ClockOffset from;
        ClockOffset to;

        double slope() const {
            if (to.local <= from.local) return 0;
            return static_cast<double>(to.offset - from.offset) / static_cast<double>((to.local - from.local).value);
        }
    };

    template <typename IsPast>
    Piece piece_after(IsPast is_past) const {
        if (bends.empty()) [[likely]]
            return {start, end};
        const auto next = std::partition_point(bends.begin(), bends.end(), is_past);
        return {next == bends.begin() ? start : next[-1], next == bends.end() ? end : *next};
    }
};

}  // namespace commtrail
