// The replay's clock.
#pragma once

#include "output/base/clock.hpp"

namespace commtrail::replay {

/// Nanoseconds since `restart`, which learns the clock's rate from the time since this was made.
class Clock {
public:
    Clock() {
        clock::choose(false);
        made_ = origin_ = clock::sample();
    }
    void restart() {
        origin_ = clock::sample();
        nanoseconds_per_tick_ = 1 / ticks_per_nanosecond(made_, origin_);
    }
    int64_t now() const {
        const auto ticks = static_cast<int64_t>(clock::now().value - origin_.ticks.value);
        return static_cast<int64_t>(static_cast<double>(ticks) * nanoseconds_per_tick_);
    }

private:
    ClockSample made_;
    ClockSample origin_;
    double nanoseconds_per_tick_ = 1;
};

}  // namespace commtrail::replay
