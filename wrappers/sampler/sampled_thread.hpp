// Follows one thread of the program from outside, and splits its time into states.
//
// The kernel's counters give the total of each state exactly. That time is owed to the trace until the thread is next
// seen in the state, and then goes into one sample, with the stack at that instant.
#pragma once

#include <sched.h>

#include <optional>
#include <random>

#include "wrappers/sampler/observation.hpp"
#include "wrappers/sampler/perf_ring.hpp"

namespace commtrail::sampler {

class SampledThread {
public:
    /// What the threads have in common.
    struct Context {
        int64_t period_ns = 0;
        int perf_error = 0;  ///< The last reason for which perf was denied.
        bool may_use_perf = true;
        std::minstd_rand random{};
        Observations observations{};

        /// From 12 to 24% above or below the period, so that no loop of the program keeps in step with it.
        int64_t uneven_period() {
            const int64_t distance =
                std::uniform_int_distribution<int64_t>(period_ns * 12 / 100, period_ns * 24 / 100)(random);
            return period_ns + (std::bernoulli_distribution()(random) ? distance : -distance);
        }
    };

    /// The time that the thread has run before now counts only if `is_new`.
    SampledThread(pid_t id, Context& context, bool is_new);

    /// Adds what the thread has done since the last look. False if it has ended. Sleep is stored in pieces of a second,
    /// unless `is_exact`.
    bool look(bool is_exact);
    /// Whether it has lately both run and not run, so that it should be looked at often.
    bool changes_state() const { return changes_state_; }

    /// A thread that wakes beside this one takes its CPU. So whether it waits for one shows only while we sleep: call
    /// `place_wait` after a moment's sleep.
    bool owes_wait() const { return owed_wait_ns_ >= context_.period_ns / 2; }
    void place_wait();

    /// With `always`, even if they have not changed.
    void note_allowed_cpus(bool always);
    void end(bool has_exited);

private:
    struct Counters {
        int64_t monotonic_ns = 0;
        int64_t running_ns = 0;
        int64_t waiting_ns = 0;
    };

    std::string read_file(const char* name) const;
    std::optional<int64_t> running_ns() const;
    int64_t waiting_ns() const;
    void add(SampleKind kind, int64_t amount, std::vector<CodeAddress> stack = {});
    void take_running_samples();
    void add_running_without_stack();
    void find_whether_blocked();

    pid_t id_;
    Context& context_;
    Counters last_;
    int64_t owed_running_ns_ = 0;
    int64_t owed_wait_ns_ = 0;
    int64_t owed_blocked_ns_ = 0;
    std::optional<SampleKind> blocked_;  ///< How, if it was at the last look.
    bool changes_state_ = false;
    std::vector<CodeAddress> last_stack_;
    std::optional<PerfRing> ring_;
    int64_t ring_period_ns_ = 0;
    int64_t next_weight_ns_ = 0;
    uint32_t samples_in_period_ = 0;
    uint64_t io_bytes_ = 0;
    cpu_set_t allowed_cpus_{};
};

}  // namespace commtrail::sampler
