// The clock of the trace: the processor's counter where the kernel trusts it, and else the monotonic clock.
#pragma once

#include "commset/ids.hpp"
#include "commset/uuid.hpp"

namespace commtrail {

/// One instant on the trace's clock and on the system's.
struct ClockSample {
    Ticks ticks{};
    uint64_t monotonic_ns = 0;
    uint64_t date_ns = 0;
};

/// The rate of the clock between two samples; 1 if they have the same time.
double ticks_per_nanosecond(const ClockSample& first, const ClockSample& last);
/// Unix time.
uint64_t date_now_ns();

namespace clock {

inline bool uses_counter = false;

/// Call it once, before anything else here.
void choose(bool force_monotonic);
uint64_t monotonic_ns();

[[gnu::always_inline]] inline Ticks now() {
    if (!uses_counter) [[unlikely]]
        return {monotonic_ns()};
#if defined(__x86_64__)
    return {__builtin_ia32_rdtsc()};
#else
    uint64_t count = 0;
    asm volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
    return {count};
#endif
}

ClockSample sample();
/// Equal in two processes only if they read the same clock.
Uuid identity();

}  // namespace clock
}  // namespace commtrail
