#include "wrappers/runtime/background.hpp"

#include <pthread.h>
#include <semaphore.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "output/base/clock.hpp"

namespace commtrail::background {
namespace {

using Clock = std::chrono::steady_clock;

struct Schedule {
    Schedule() { sem_init(&wake_up, 0, 0); }

    std::mutex mutex;
    sem_t wake_up{};  ///< Unlike a condition variable, it can be posted in a signal's handler.
    std::atomic<bool> hurries = false;
    std::multimap<Clock::time_point, Task> tasks;
    std::vector<std::function<void()>> last_work;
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

void sleep_unless_woken(std::chrono::nanoseconds duration) {
    const auto date = static_cast<int64_t>(date_now_ns()) + duration.count();
    const timespec until{date / std::nano::den, date % std::nano::den};
    sem_timedwait(&schedule().wake_up, &until);
}

void* run_tasks(void*) {
    pthread_setname_np(pthread_self(), "commtrail");
    std::fesetenv(FE_DFL_ENV);  // A new thread inherits the program's floating-point traps.
    Schedule& all = schedule();
    for (std::unique_lock lock(all.mutex); !all.stopped;) {
        if (all.hurries.exchange(false)) {
            for (auto& [due, task] : std::exchange(all.tasks, {})) all.tasks.emplace(Clock::now(), std::move(task));
        }
        const auto left = all.tasks.empty() ? std::chrono::hours(1) : all.tasks.begin()->first - Clock::now();
        auto next = left.count() > 0 ? decltype(all.tasks)::node_type() : all.tasks.extract(all.tasks.begin());
        lock.unlock();
        try {
            if (next.empty()) {
                sleep_unless_woken(left);
            } else {
                const std::chrono::nanoseconds delay = next.mapped()();
                next.key() = Clock::now() + delay;
            }
        } catch (const std::exception&) {
            next = {};
        }
        lock.lock();
        all.tasks.insert(std::move(next));
    }
    return nullptr;
}

}  // namespace

void hurry() {
    schedule().hurries = true;
    sem_post(&schedule().wake_up);
}

void at_stop(std::function<void()> last_work) {
    const std::lock_guard lock(schedule().mutex);
    schedule().last_work.push_back(std::move(last_work));
}

void repeat(std::chrono::nanoseconds delay, Task task) {
    Schedule& all = schedule();
    const std::lock_guard lock(all.mutex);
    if (all.stopped) return;
    all.tasks.emplace(Clock::now() + delay, std::move(task));
    sem_post(&all.wake_up);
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
    sem_post(&all.wake_up);
    const std::optional<pthread_t> thread = std::exchange(all.thread, std::nullopt);
    const auto last_work = std::exchange(all.last_work, {});
    lock.unlock();
    if (thread) pthread_join(*thread, nullptr);
    for (const auto& work : last_work) work();
}

}  // namespace commtrail::background
