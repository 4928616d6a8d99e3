// The thread that looks at all threads of the program in turn.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "wrappers/sampler/sampled_thread.hpp"

namespace commtrail::sampler {

/// Linux's id of the calling thread.
inline pid_t own_thread_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

/// Tells the observer which location the calling thread has, or `Sample::no_location` as it ends.
void note_location(uint32_t thread);
uint32_t location_of(pid_t system_thread);

class Observer {
public:
    /// Starts the thread, with the caller's signal mask. Throws if it cannot.
    explicit Observer(uint32_t samples_per_second);

    /// All since the last call.
    Observations take();
    /// Takes a last look, and ends the thread.
    void stop();

private:
    void run();
    /// False if the thread is to end.
    bool sleep(int64_t nanoseconds);
    void add_new_threads(bool is_first_look);
    /// Returns whether the next look should come soon.
    bool look_at_threads();
    void look_at_process(bool repeats_all);
    void hand_over();

    SampledThread::Context context_;
    std::map<pid_t, SampledThread> threads_;
    std::set<pid_t> own_threads_;
    uint64_t resident_bytes_ = 0;
    int noted_perf_error_ = 0;

    std::mutex mutex_;
    std::condition_variable stop_asked_;
    bool is_stopping_ = false;
    Observations finished_;
    std::thread thread_;
};

}  // namespace commtrail::sampler
