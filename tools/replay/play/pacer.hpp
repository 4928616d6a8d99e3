// The replay's clock, and the compute time between calls.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "commset/ids.hpp"

namespace commtrail::replay {

/// Nanoseconds since `restart`. It reads the processor's counter, which takes a third of the time of the system clock.
class Clock {
public:
    Clock() {
        const auto [first_count, first_time] = read_both();
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        const auto [count, time] = read_both();
        nanoseconds_per_count_ = static_cast<double>(time - first_time) / static_cast<double>(count - first_count);
    }
    void restart() { origin_ = counter(); }
    int64_t now() const {
        return static_cast<int64_t>(static_cast<double>(counter() - origin_) * nanoseconds_per_count_);
    }

private:
    static int64_t system_time() {
        return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    }
    static int64_t counter() {
#ifdef __x86_64__
        return static_cast<int64_t>(__builtin_ia32_rdtsc());
#else
        return system_time();
#endif
    }
    /// The quickest of several tries: the process may be put aside between two reads.
    static std::pair<int64_t, int64_t> read_both() {
        std::pair<int64_t, int64_t> best;
        for (int64_t tries = 0, quickest = INT64_MAX; tries < 8; ++tries) {
            const int64_t before = counter();
            const int64_t time = system_time();
            if (const int64_t taken = counter() - before; taken < quickest) {
                quickest = taken;
                best = {before + taken / 2, time};
            }
        }
        return best;
    }

    double nanoseconds_per_count_ = 1;
    int64_t origin_ = 0;
};

/// Keeps one thread's time between calls. The replayer's own work counts as part of that time, and where it takes
/// longer, later gaps are shortened to make up for it.
class Pacer {
public:
    Pacer(const Clock& clock, double scale, Ticks start) : clock_(clock), scale_(scale), recorded_(start) {}

    bool is_flat_out() const { return scale_ == 0; }

    /// When the recorded `time` is due, if it lies in the present gap.
    int64_t due(Ticks time) const {
        const auto gap = static_cast<double>((std::max(time, recorded_) - recorded_).value);
        return gap_began_ + static_cast<int64_t>(std::min(gap * scale_, 0x1p61));
    }

    /// Returns the time at which it stopped waiting.
    int64_t wait_until(int64_t due) const {
        constexpr int64_t wake_up_margin = 2'000'000;
        int64_t now = clock_.now();
        for (; now < due; now = clock_.now()) {
            if (due - now > 2 * wake_up_margin)
                std::this_thread::sleep_for(std::chrono::nanoseconds(due - now - wake_up_margin));
        }
        return now;
    }

    /// Waits for a call that began at `begin` in the recording, and returns the time.
    int64_t enter(Ticks begin) {
        if (is_flat_out()) return clock_.now();
        const int64_t target = due(begin);
        const int64_t now = wait_until(target);
        late_ = now - target;
        return now;
    }
    /// The thread was late because it waited for another, which is nothing to make up for.
    void forgive() { late_ = 0; }
    int64_t leave(Ticks end) {
        const int64_t now = clock_.now();
        recorded_ = end;
        gap_began_ = now - late_;
        return now;
    }

private:
    const Clock& clock_;
    double scale_;
    Ticks recorded_;
    int64_t gap_began_ = 0;
    int64_t late_ = 0;
};

}  // namespace commtrail::replay
