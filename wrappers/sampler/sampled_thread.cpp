#include "wrappers/sampler/sampled_thread.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <ctime>

#include "output/base/clock.hpp"

namespace commtrail::sampler {
namespace {

constexpr int64_t second_ns = 1'000'000'000;
/// A virtual machine that is not running looks like a blocked thread. This bounds what a later sleep is charged for it.
constexpr int64_t most_periods_owed = 8;

int64_t now_ns() { return static_cast<int64_t>(clock::monotonic_ns()); }

/// -1 is a page fault.
bool is_io(long system_call) {
    constexpr std::array calls {
        -1, SYS_read, SYS_write, SYS_pread64, SYS_pwrite64, SYS_readv, SYS_writev, SYS_preadv, SYS_pwritev, SYS_preadv2,
            SYS_pwritev2, SYS_fsync, SYS_fdatasync, SYS_sync, SYS_syncfs, SYS_msync, SYS_sync_file_range, SYS_openat,
            SYS_close, SYS_fstat, SYS_newfstatat, SYS_statx, SYS_getdents64, SYS_unlinkat, SYS_renameat2, SYS_mkdirat,
            SYS_ftruncate, SYS_fallocate, SYS_sendfile, SYS_copy_file_range, SYS_io_getevents, SYS_io_submit,
#if defined(__x86_64__)
            SYS_open, SYS_stat, SYS_lstat, SYS_unlink, SYS_rename, SYS_mkdir,
#endif
    };
    return std::find(calls.begin(), calls.end(), system_call) != calls.end();
}

}  // namespace

SampledThread::SampledThread(pid_t id, Context& context, bool is_new) : id_(id), context_(context) {
    last_ = {now_ns(), running_ns().value_or(0), waiting_ns()};
    add(SampleKind::thread_start, 0);
    if (is_new && last_.running_ns >= context.period_ns / 2) add(SampleKind::running, last_.running_ns);
    note_allowed_cpus(true);
}

std::string SampledThread::read_file(const char* name) const {
    return RawFile(fmt::format("/proc/self/task/{}/{}", id_, name)).contents();
}

std::optional<int64_t> SampledThread::running_ns() const {
    const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(id_) << 3 | 6);  // As pthread_getcpuclockid gives.
    timespec time{};
    if (clock_gettime(clock, &time) != 0) return std::nullopt;
    return time.tv_sec * second_ns + time.tv_nsec;
}

int64_t SampledThread::waiting_ns() const {
    int64_t waiting = last_.waiting_ns;
    std::sscanf(read_file("schedstat").c_str(), "%*u %" SCNd64, &waiting);
    return waiting;
}

void SampledThread::add(SampleKind kind, int64_t amount, std::vector<CodeAddress> stack) {
    context_.observations.push_back(
        {static_cast<uint64_t>(last_.monotonic_ns), kind, id_, static_cast<uint64_t>(amount), std::move(stack)});
}

void SampledThread::take_running_samples() {
    constexpr uint32_t samples_for_each_period = 32;
    if (!ring_) {
        // Most of MPI's own threads never run, and a ring takes locked memory.
        if (!context_.may_use_perf || owed_running_ns_ < context_.period_ns / 2) return;
        next_weight_ns_ = ring_period_ns_ = context_.uneven_period();
        ring_.emplace(id_, ring_period_ns_);
        if (ring_->error() != 0 && ring_->error() != ESRCH) context_.perf_error = ring_->error();
        // Opening can take the kernel some milliseconds.
        const int64_t since = running_ns().value_or(last_.running_ns) - last_.running_ns;
        add(SampleKind::running, owed_running_ns_ + since);
        owed_running_ns_ = -since;
    }
    ring_->read([&](uint64_t time, std::vector<CodeAddress> stack) {
        const int64_t weight = std::exchange(next_weight_ns_, ring_period_ns_);
        last_stack_ = stack;
        context_.observations.push_back(
            {time, SampleKind::running, id_, static_cast<uint64_t>(weight), std::move(stack)});
        owed_running_ns_ -= weight;
        ++samples_in_period_;
    });
    if (samples_in_period_ < samples_for_each_period) return;
    samples_in_period_ = 0;
    const int64_t cut_off = std::clamp<int64_t>(owed_running_ns_, 0, ring_period_ns_);
    ring_period_ns_ = context_.uneven_period();
    ring_->set_period(static_cast<uint64_t>(ring_period_ns_));
    next_weight_ns_ = cut_off + ring_period_ns_;
}

/// perf takes no sample in the kernel, so what it leaves unexplained was spent there.
void SampledThread::add_running_without_stack() {
    const bool has_perf = ring_ && ring_->error() == 0;
    const int64_t to_come = has_perf ? next_weight_ns_ : 0;
    owed_running_ns_ = std::max(owed_running_ns_, -most_periods_owed * context_.period_ns);
    const int64_t unexplained = owed_running_ns_ - to_come;
    if (unexplained < context_.period_ns / 2) return;
    owed_running_ns_ = to_come;
    if (!has_perf) return add(SampleKind::running, unexplained);

    // Copying to or from a file moves well over this, and any other work in the kernel well under.
    constexpr uint64_t most_ns_for_a_byte = 100;
    uint64_t read = 0;
    uint64_t written = 0;
    std::sscanf(read_file("io").c_str(), "rchar: %" SCNu64 " wchar: %" SCNu64, &read, &written);
    const uint64_t moved = read + written - std::exchange(io_bytes_, read + written);
    const bool copies = moved * most_ns_for_a_byte > static_cast<uint64_t>(unexplained);
    add(copies ? SampleKind::in_io : SampleKind::in_kernel, unexplained);
}

void SampledThread::find_whether_blocked() {
    blocked_.reset();
    // The number of the system call and its arguments, then the stack pointer and the address; or "running".
    const std::string text = read_file("syscall");
    const size_t last_but_one = text.rfind(' ', text.rfind(' ') - 1);
    Registers registers;
    if (last_but_one == std::string::npos ||
        std::sscanf(&text[last_but_one], "%" SCNxPTR " %" SCNxPTR, &registers.stack_pointer, &registers.address) != 2)
        return;

    const long system_call = std::strtol(text.c_str(), nullptr, 10);
    registers.address += system_call < 0 ? 1 : 0;
    blocked_ = is_io(system_call) ? SampleKind::in_io : SampleKind::asleep;
    last_stack_ = unwind(registers, read_safely);
    // If the thread has gone on meanwhile, only the first frame is certain.
    if (running_ns() != last_.running_ns) last_stack_.resize(1);
}

bool SampledThread::look(bool is_exact) {
    const std::optional<int64_t> running = running_ns();
    if (!running) return false;
    const bool has_run = *running != last_.running_ns;
    const bool is_still_blocked = blocked_ && !has_run;
    if (blocked_ && has_run && owed_blocked_ns_ >= context_.period_ns)
        add(*blocked_, std::exchange(owed_blocked_ns_, 0), last_stack_);

    const Counters before = last_;
    last_ = {now_ns(), *running, before.waiting_ns};
    const int64_t elapsed = last_.monotonic_ns - before.monotonic_ns;
    const int64_t ran = last_.running_ns - before.running_ns;
    // A thread that has run throughout needs no file to be read.
    const bool has_paused = elapsed - ran > elapsed / 50;
    if (has_paused && !is_still_blocked) last_.waiting_ns = waiting_ns();
    const int64_t waited = last_.waiting_ns - before.waiting_ns;
    owed_running_ns_ += ran;
    owed_wait_ns_ += waited;
    owed_blocked_ns_ += elapsed - ran - waited;
    changes_state_ = !is_still_blocked && elapsed - ran > elapsed / 10 && (is_exact || ran > elapsed / 100);

    if (has_run) take_running_samples();
    if (has_run) add_running_without_stack();
    if (!is_still_blocked) {
        blocked_.reset();
        if (has_paused) find_whether_blocked();
        owed_blocked_ns_ = std::min(owed_blocked_ns_, std::max(elapsed, most_periods_owed * context_.period_ns));
    }
    const int64_t least = is_exact || !is_still_blocked ? context_.period_ns / 4 : second_ns;
    if (blocked_ && owed_blocked_ns_ >= least) add(*blocked_, std::exchange(owed_blocked_ns_, 0), last_stack_);
    return true;
}

void SampledThread::place_wait() {
    const int64_t ran = running_ns().value_or(last_.running_ns) - last_.running_ns;
    const bool is_waiting = !blocked_ && ran < (now_ns() - last_.monotonic_ns) / 2;
    if (is_waiting || owed_wait_ns_ > most_periods_owed * context_.period_ns)
        add(SampleKind::waiting_for_cpu, std::exchange(owed_wait_ns_, 0), last_stack_);
}

void SampledThread::note_allowed_cpus(bool always) {
    cpu_set_t allowed{};
    if (sched_getaffinity(id_, sizeof allowed, &allowed) != 0) return;
    if (CPU_EQUAL(&allowed, &allowed_cpus_) && !always) return;
    allowed_cpus_ = allowed;
    for (CpuRange range; range.first < CPU_SETSIZE; range = {range.first + range.count + 1}) {
        while (range.first + range.count < CPU_SETSIZE && CPU_ISSET(range.first + range.count, &allowed)) ++range.count;
        if (range.count > 0) add(SampleKind::allowed_cpus, static_cast<int64_t>(range.amount()));
    }
}

void SampledThread::end(bool has_exited) {
    last_.monotonic_ns = now_ns();
    if (ring_ && has_exited) take_running_samples();
    if (blocked_ && owed_blocked_ns_ >= context_.period_ns / 4) add(*blocked_, owed_blocked_ns_, last_stack_);
    if (owes_wait()) add(SampleKind::waiting_for_cpu, owed_wait_ns_, last_stack_);
    if (has_exited) add(SampleKind::thread_end, 0);
}

}  // namespace commtrail::sampler
