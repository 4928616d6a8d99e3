#include "wrappers/runtime/background.hpp"

#include <pthread.h>

#include <cfenv>
#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

namespace commtrail::background {
namespace {

using Clock = std::chrono::steady_clock;

struct Schedule {
    std::mutex mutex;
    std::condition_variable changed;
    std::multimap<Clock::time_point, Task> tasks;
    std::optional<pthread_t> thread;
    bool stopped = false;
};

/// Never destroyed: the thread may outlive the program's static objects.
Schedule& schedule() {
    static auto* const instance = [] {
        pthread_atfork(nullptr, nullptr, [] { new (&schedule()) Schedule; });  // A child has neither thread nor tasks.
        return new Schedule;
    }();
    return *instance;
}

void* run_tasks(void*) {
    pthread_setname_np(pthread_self(), "commtrail");
    std::fesetenv(FE_DFL_ENV);  // A new thread inherits the program's floating-point traps.
    Schedule& all = schedule();
    for (std::unique_lock lock(all.mutex); !all.stopped;) {
        const auto due = all.tasks.empty() ? Clock::now() + std::chrono::hours(1) : all.tasks.begin()->first;
        if (Clock::now() < due) {
            all.changed.wait_until(lock, due);
            continue;
        }
        auto next = all.tasks.extract(all.tasks.begin());
        lock.unlock();
        try {
            const std::chrono::nanoseconds delay = next.mapped()();
            next.key() = Clock::now() + delay;
        } catch (const std::exception&) {
            next = {};
        }
        lock.lock();
        all.tasks.insert(std::move(next));
    }
    return nullptr;
}

}  // namespace

void repeat(std::chrono::nanoseconds delay, Task task) {
    Schedule& all = schedule();
    const std::lock_guard lock(all.mutex);
    if (all.stopped) return;
    all.tasks.emplace(Clock::now() + delay, std::move(task));
    all.changed.notify_one();
    if (all.thread) return;

    sigset_t every_signal;
    sigset_t earlier;
    sigfillset(&every_signal);
    pthread_sigmask(SIG_SETMASK, &every_signal, &earlier);  // The new thread inherits the mask.
    if (pthread_t thread; pthread_create(&thread, nullptr, run_tasks, nullptr) == 0) all.thread = thread;
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

void stop() {
    Schedule& all = schedule();
    std::unique_lock lock(all.mutex);
    all.stopped = true;
    all.changed.notify_one();
    const std::optional<pthread_t> thread = std::exchange(all.thread, std::nullopt);
    lock.unlock();
    if (thread) pthread_join(*thread, nullptr);
}

}  // namespace commtrail::background
