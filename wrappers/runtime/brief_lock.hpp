// The lock for what only MPI calls touch.
#pragma once

#include <sched.h>

#include <atomic>

namespace commtrail {

/// Several threads may be in MPI at once.
inline std::atomic<bool> threads_overlap = false;

/// Guards a few instructions, and costs nothing while only one thread at a time is in MPI.
class BriefLock {
public:
    [[gnu::always_inline]] explicit BriefLock(std::atomic<bool>& flag) : flag_(flag) {
        if (!threads_overlap.load(std::memory_order_relaxed)) return;
        while (flag_.exchange(true, std::memory_order_acquire)) sched_yield();
    }
    [[gnu::always_inline]] ~BriefLock() { flag_.store(false, std::memory_order_release); }
    BriefLock(const BriefLock&) = delete;
    BriefLock& operator=(const BriefLock&) = delete;

private:
    std::atomic<bool>& flag_;
};

}  // namespace commtrail
