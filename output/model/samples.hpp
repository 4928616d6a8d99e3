// What the threads of a rank were doing, between its MPI calls and in them.
#pragma once

#include <array>
#include <csignal>
#include <string>
#include <string_view>

#include "commset/ids.hpp"

namespace commtrail {

/// Journals store these numbers.
enum class SampleKind : uint8_t {
    // The states of a thread. The amount is the nanoseconds in that state that the sample stands for. They add up to
    // the thread's life. Each sample was taken at an instant in its state, which is how it is placed among the calls.
    running,
    in_kernel,        ///< Running there, and not for I/O.
    waiting_for_cpu,  ///< Its site is where the thread was last seen.
    asleep,
    in_io,  ///< Blocked in I/O, or copying its data in the kernel.

    thread_start,  ///< The thread was first seen.
    thread_end,
    allowed_cpus,     ///< See `cpu_range`. Those of one thread with one time are its whole set.
    resident_memory,  ///< Of the process, in bytes.
    perf_denied,      ///< Running threads have no sites. The amount is the errno of perf_event_open.
    fatal_signal,     ///< The amount is its number, and the site is where the thread got it.
};

/// By kind. Archives know the kinds by these names.
inline constexpr std::array<std::string_view, 11> sample_kind_names{
    "Running",    "In the kernel", "Waiting for a CPU", "Asleep",      "In I/O",      "Thread start",
    "Thread end", "Allowed CPUs",  "Resident memory",   "perf denied", "Fatal signal"};

constexpr bool is_state(SampleKind kind) { return kind <= SampleKind::in_io; }

struct Sample {
    static constexpr uint32_t no_location = UINT32_MAX;

    Ticks time{};
    SampleKind kind = SampleKind::running;
    uint32_t system_thread = 0;  ///< Linux's id of the thread.
    /// As in `Location`, while the thread has one: from its first MPI call on.
    uint32_t thread = no_location;
    /// The innermost frame of its stack, or none. In an MPI call, the frames of MPI are left out.
    SiteId site = SiteId::none;
    uint64_t amount = 0;
};

/// Whether it is the sum of dropped samples with one state and site, up to its time. Its `thread` is 0 or none.
inline bool is_total(const Sample& sample) { return is_state(sample.kind) && sample.system_thread == 0; }

struct CpuRange {
    uint32_t first = 0;
    uint32_t count = 0;

    uint64_t amount() const { return uint64_t{count} << 32 | first; }
};

inline CpuRange cpu_range(const Sample& sample) {
    return {static_cast<uint32_t>(sample.amount), static_cast<uint32_t>(sample.amount >> 32)};
}

/// `SIGSEGV`, for a signal that the tracer watches for.
inline std::string signal_label(int number) {
    switch (number) {
        case SIGSEGV: return "SIGSEGV";
        case SIGBUS: return "SIGBUS";
        case SIGFPE: return "SIGFPE";
        case SIGILL: return "SIGILL";
        case SIGABRT: return "SIGABRT";
        default: return "signal " + std::to_string(number);
    }
}

/// The samples of one rank, in the order of time.
class SampleReader {
public:
    virtual ~SampleReader() = default;
    /// False at the end.
    virtual bool next(Sample& sample) = 0;
};

}  // namespace commtrail
