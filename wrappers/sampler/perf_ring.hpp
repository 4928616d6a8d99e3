// The kernel's samples of one running thread. It copies registers and stack into a ring buffer, and sends no signal.
#pragma once

#include <functional>
#include <span>

#include "wrappers/paths/raw_file.hpp"
#include "wrappers/paths/unwinding.hpp"

struct perf_event_mmap_page;

namespace commtrail::sampler {

class PerfRing {
public:
    /// The ring has room for this many. Later samples are lost until it is read.
    static constexpr uint64_t capacity = 7;

    /// Samples after each `period_ns` of the thread's time on a CPU, unless it is in the kernel just then.
    PerfRing(pid_t thread, uint64_t period_ns);
    ~PerfRing();
    PerfRing(const PerfRing&) = delete;
    PerfRing& operator=(const PerfRing&) = delete;

    /// Why the kernel has refused, as an errno, or 0.
    int error() const { return error_; }
    /// The new period starts now.
    void set_period(uint64_t period_ns);
    /// Takes all samples out.
    void read(const std::function<void(uint64_t monotonic_ns, std::vector<CodeAddress> stack)>& visit);

private:
    RawFile event_;
    perf_event_mmap_page* header_ = nullptr;
    int error_ = 0;
};

}  // namespace commtrail::sampler
