// The part of a trace that a report is about.
#pragma once

#include <algorithm>
#include <vector>

#include "commset/ids.hpp"

namespace commtrail::analysis {

/// All events are read whatever the scope, because the cause of a wait may lie outside it.
struct Scope {
    Ticks from{};
    Ticks to{UINT64_MAX};
    std::vector<bool> ranks{};  ///< Empty for all.

    Ticks clamp(Ticks time) const { return {std::min(std::max(time.value, from.value), to.value)}; }
    /// How much of the time from `begin` to `end`, which is not earlier, lies inside.
    Ticks overlap(Ticks begin, Ticks end) const { return clamp(end) - clamp(begin); }
    bool touches(Ticks begin, Ticks end) const { return begin.value <= to.value && end.value >= from.value; }
    bool contains(Ticks time) const { return touches(time, time); }
    bool includes(WorldRank rank) const {
        const auto index = static_cast<size_t>(raw(rank));
        return ranks.empty() ? rank != WorldRank::none : index < ranks.size() && ranks[index];
    }
};

/// A stretch of time on one location.
struct Stretch {
    LocationId location = LocationId::none;
    Ticks begin{};
    Ticks end{};

    Ticks length() const { return end - begin; }
};

inline double real(Ticks time) { return static_cast<double>(time.value); }

inline Ticks scaled(Ticks span, double factor) {
    return {static_cast<uint64_t>(real(span) * factor + 0.5)};  // NOLINT(bugprone-incorrect-roundings)
}

/// 0 where `whole` is.
inline double ratio(Ticks part, Ticks whole) { return whole.value == 0 ? 0 : real(part) / real(whole); }

}  // namespace commtrail::analysis
