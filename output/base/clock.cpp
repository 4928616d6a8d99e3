#include "output/base/clock.hpp"

#include <chrono>
#include <ctime>
#include <fstream>

namespace commtrail {

double ticks_per_nanosecond(const ClockSample& first, const ClockSample& last) {
    if (last.monotonic_ns <= first.monotonic_ns || last.ticks <= first.ticks) return 1;
    return static_cast<double>((last.ticks - first.ticks).value) /
           static_cast<double>(last.monotonic_ns - first.monotonic_ns);
}

uint64_t date_now_ns() {
    return static_cast<uint64_t>(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

namespace clock {
namespace {

std::string text_of(const char* path) {
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    return text;
}

}  // namespace

void choose(bool force_monotonic) {
    // The kernel uses the counter as its clock source only if its rate is constant and all processors agree on it.
    const std::string source = text_of("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    uses_counter = !force_monotonic && (source == "tsc\n" || source == "arch_sys_counter\n");
}

uint64_t monotonic_ns() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

ClockSample sample() {
    ClockSample best;
    Ticks shortest{UINT64_MAX};
    // Keep the quickest of a few tries, since that one was probably not interrupted.
    for (int attempt = 0; attempt < 3; ++attempt) {
        const Ticks before = now();
        const uint64_t monotonic = monotonic_ns();
        const uint64_t date = date_now_ns();
        const Ticks taken = now() - before;
        if (taken > shortest) continue;
        shortest = taken;
        best = {before + taken, monotonic, date};
    }
    return best;
}

Uuid identity() {
    const std::string boot = text_of("/proc/sys/kernel/random/boot_id");
    if (boot.empty()) return Uuid::random();
    return Uuid::of_text(boot + (uses_counter ? "counter" : text_of("/proc/self/timens_offsets")));
}

}  // namespace clock
}  // namespace commtrail
