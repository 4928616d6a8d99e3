#include "wrappers/sampler/observer.hpp"

#include <dirent.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "output/base/clock.hpp"
#include "output/base/whole_number.hpp"

namespace commtrail::sampler {
namespace {

struct Locations {
    std::mutex mutex;
    std::map<pid_t, uint32_t> by_thread;
};

Locations& locations() {
    static auto* const instance = new Locations;
    return *instance;
}

/// The entries of a folder in /proc that are numbers.
std::vector<int> numbers_in(const char* folder) {
    const std::string entries = RawFile(folder).contents(SYS_getdents64);
    std::vector<int> numbers;
    decltype(dirent64::d_reclen) length = 0;
    for (size_t at = 0; at < entries.size(); at += length) {
        std::memcpy(&length, &entries[at + offsetof(dirent64, d_reclen)], sizeof length);
        if (const auto number = whole_number<int>(&entries[at + offsetof(dirent64, d_name)]))
            numbers.push_back(*number);
    }
    return numbers;
}

/// With a table of its own, this thread uses up none of the program's descriptors, never takes the number that the
/// program expects from its next `open`, and loses none when the program closes all. Some containers forbid it.
bool take_own_descriptors() {
    if (unshare(CLONE_FILES) != 0) return false;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    for (const int descriptor : numbers_in("/proc/thread-self/fd")) {
        // Valgrind keeps its own above the limit. The last one is that of the listing, which is closed.
        if (static_cast<rlim_t>(descriptor) < limit.rlim_cur && syscall(SYS_fcntl, descriptor, F_GETFD) >= 0)
            syscall(SYS_close, descriptor);
    }
    return true;
}

}  // namespace

void note_location(uint32_t thread) {
    const std::lock_guard lock(locations().mutex);
    locations().by_thread.erase(own_thread_id());
    if (thread != Sample::no_location) locations().by_thread[own_thread_id()] = thread;
}

uint32_t location_of(pid_t system_thread) {
    const std::lock_guard lock(locations().mutex);
    const auto found = locations().by_thread.find(system_thread);
    return found != locations().by_thread.end() ? found->second : Sample::no_location;
}

Observer::Observer(uint32_t samples_per_second)
    : context_{.period_ns = 1'000'000'000 / samples_per_second, .random = std::minstd_rand(clock::monotonic_ns())},
      own_threads_{own_thread_id()},
      thread_(&Observer::run, this) {}

Observations Observer::take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(finished_, {});
}

void Observer::stop() {
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
    }
    stop_asked_.notify_one();
    thread_.join();
}

bool Observer::sleep(int64_t nanoseconds) {
    std::unique_lock lock(mutex_);
    return !stop_asked_.wait_for(lock, std::chrono::nanoseconds(nanoseconds), [&] { return is_stopping_; });
}

void Observer::add_new_threads(bool is_first_look) {
    // The folder has two links and one for each thread. Listing it costs far more than asking that.
    struct stat folder {};
    if (stat("/proc/self/task", &folder) == 0 && folder.st_nlink == 2 + threads_.size() + own_threads_.size()) return;
    for (const pid_t id : numbers_in("/proc/self/task")) {
        if (!own_threads_.contains(id)) threads_.try_emplace(id, id, context_, !is_first_look);
    }
}

bool Observer::look_at_threads() {
    bool any_changes_state = false;
    std::vector<SampledThread*> waiting;
    for (auto row = threads_.begin(); row != threads_.end();) {
        SampledThread& thread = row->second;
        if (!thread.look(location_of(row->first) != Sample::no_location)) {
            thread.end(true);
            row = threads_.erase(row);
            continue;
        }
        any_changes_state = any_changes_state || thread.changes_state();
        if (thread.owes_wait()) waiting.push_back(&thread);
        ++row;
    }
    constexpr int64_t moment_ns = 300'000;
    if (!waiting.empty()) sleep(moment_ns);
    for (SampledThread* thread : waiting) thread->place_wait();
    return any_changes_state;
}

void Observer::look_at_process(bool repeats_all) {
    const auto add = [&](SampleKind kind, uint64_t amount) {
        context_.observations.push_back({clock::monotonic_ns(), kind, 0, amount});
    };
    for (auto& [id, thread] : threads_) thread.note_allowed_cpus(repeats_all);

    uint64_t pages = 0;
    std::sscanf(RawFile("/proc/self/statm").contents().c_str(), "%*u %" SCNu64, &pages);
    const uint64_t bytes = pages * static_cast<uint64_t>(getpagesize());
    if (repeats_all || std::max(bytes, resident_bytes_) - std::min(bytes, resident_bytes_) > bytes / 100)
        add(SampleKind::resident_memory, resident_bytes_ = bytes);

    if (context_.perf_error != 0 && (repeats_all || context_.perf_error != noted_perf_error_))
        add(SampleKind::perf_denied, static_cast<uint64_t>(noted_perf_error_ = context_.perf_error));
}

void Observer::hand_over() {
    for (Observation& each : context_.observations) each.thread = location_of(each.system_thread);
    const std::lock_guard lock(mutex_);
    std::move(context_.observations.begin(), context_.observations.end(), std::back_inserter(finished_));
    context_.observations.clear();
}

void Observer::run() try {
    // A wake-up costs the program as much as a sample. While its threads only run, their rings fill by themselves.
    constexpr int64_t periods_at_rest = 4;
    static_assert(periods_at_rest * 124 < PerfRing::capacity * 76);
    constexpr uint64_t look_at_process_ns = 200'000'000;
    // Facts are repeated, because --max-size drops the oldest samples and `status` reads only the latest.
    constexpr uint64_t looks_between_repeats = 64;

    pthread_setname_np(pthread_self(), "commtrail-perf");
    own_threads_.insert(own_thread_id());
    context_.may_use_perf = take_own_descriptors();
    if (!context_.may_use_perf) context_.perf_error = errno;
    add_new_threads(true);

    uint64_t process_looks = 0;
    uint64_t next_process_look_ns = 0;
    for (bool is_urgent = true;; is_urgent = look_at_threads()) {
        if (clock::monotonic_ns() >= next_process_look_ns) {
            look_at_process(++process_looks % looks_between_repeats == 0);
            next_process_look_ns = clock::monotonic_ns() + look_at_process_ns;
        }
        hand_over();
        if (!sleep(context_.uneven_period() * (is_urgent ? 1 : periods_at_rest))) break;
        add_new_threads(false);
    }
    context_.may_use_perf = false;
    look_at_threads();
    look_at_process(false);
    for (auto& [id, thread] : threads_) thread.end(false);
    hand_over();
    threads_.clear();  // Their descriptors mean nothing to another thread.
} catch (const std::exception&) {
    threads_.clear();  // Out of memory: the program goes on without samples.
}

}  // namespace commtrail::sampler
