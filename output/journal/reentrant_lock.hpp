// The lock of a journal, which a signal handler that calls MPI may need while its own thread holds it.
#pragma once

#include <atomic>
#include <cerrno>
#include <chrono>
#include <thread>

namespace commtrail::journal {

/// A std::recursive_mutex would not do: it sets its lock and its owner in two steps, and a handler that comes between
/// them waits for ever.
class ReentrantLock {
public:
    using Owner = std::atomic<std::thread::id>;

    explicit ReentrantLock(Owner& owner) : owner_(owner), is_nested_(owner == std::this_thread::get_id()) {
        if (is_nested_) return;
        unsigned tries = 0;
        for (std::thread::id none; !owner.compare_exchange_weak(none, std::this_thread::get_id()); none = {})
            wait(++tries);
    }
    ~ReentrantLock() {
        if (!is_nested_) owner_.store({}, std::memory_order_release);
    }
    ReentrantLock(const ReentrantLock&) = delete;
    ReentrantLock& operator=(const ReentrantLock&) = delete;

private:
    /// The owner may be writing to a slow file system, so a long wait gives up the core.
    static void wait(unsigned tries) {
        if (tries < 64) return std::this_thread::yield();
        const int earlier_errno = errno;
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        errno = earlier_errno;
    }

    Owner& owner_;
    bool is_nested_;
};

}  // namespace commtrail::journal
