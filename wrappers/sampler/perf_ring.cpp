#include "wrappers/sampler/perf_ring.hpp"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <ctime>

namespace commtrail::sampler {
namespace {

/// Frames that lie further up the stack are lost.
constexpr uint32_t stack_bytes = 16 << 10;
constexpr size_t ring_bytes = 128 << 10;

/// The start of a sample. The kernel stores registers in the order of their numbers.
struct SampleRecord {
    perf_event_header header;
    uint64_t time;
    uint64_t register_format;
#if defined(__x86_64__)
    static constexpr uint64_t wanted = 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;
    static constexpr uint64_t link = 0;
    uint64_t frame_pointer;
#else
    static constexpr uint64_t wanted = uint64_t{0xf} << PERF_REG_ARM64_X29;
    uint64_t frame_pointer;
    uint64_t link;
#endif
    uint64_t stack_pointer;
    uint64_t address;
    uint64_t stack_room;  ///< That many bytes follow, and then the count of those that are filled.
};
static_assert(PerfRing::capacity * (sizeof(SampleRecord) + stack_bytes + 8) < ring_bytes);

size_t mapped_bytes() { return static_cast<size_t>(getpagesize()) + ring_bytes; }

}  // namespace

PerfRing::PerfRing(pid_t thread, uint64_t period_ns) {
    perf_event_attr request{};
    request.size = sizeof request;
    request.type = PERF_TYPE_SOFTWARE;
    request.config = PERF_COUNT_SW_CPU_CLOCK;
    request.sample_period = period_ns;
    request.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    request.sample_regs_user = SampleRecord::wanted;
    request.sample_stack_user = stack_bytes;
    // Without these three, it would need privileges.
    request.exclude_kernel = request.exclude_hv = request.exclude_callchain_kernel = 1;
    request.use_clockid = 1;
    request.clockid = CLOCK_MONOTONIC;

    event_ = RawFile(syscall(SYS_perf_event_open, &request, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
    const long address = !event_.is_open() ? -1
                                           : syscall(SYS_mmap, nullptr, mapped_bytes(), PROT_READ | PROT_WRITE,
                                                     MAP_SHARED, event_.descriptor(), 0);
    // The limit on locked memory gives EPERM too, but has another remedy.
    if (address == -1) error_ = event_.is_open() ? ENOMEM : errno;
    if (address != -1) header_ = reinterpret_cast<perf_event_mmap_page*>(address);
}

PerfRing::~PerfRing() {
    if (header_ != nullptr) syscall(SYS_munmap, header_, mapped_bytes());
}

void PerfRing::set_period(uint64_t period_ns) {
    syscall(SYS_ioctl, event_.descriptor(), PERF_EVENT_IOC_PERIOD, &period_ns);
}

void PerfRing::read(const std::function<void(uint64_t, std::vector<CodeAddress>)>& visit) {
    if (header_ == nullptr) return;
    // A record may wrap around the end of the ring, but a word does not.
    const auto* ring = reinterpret_cast<const uint64_t*>(reinterpret_cast<const char*>(header_) + getpagesize());
    const auto word_at = [&](uint64_t position) { return ring[position % ring_bytes / sizeof *ring]; };

    const uint64_t head = std::atomic_ref(header_->data_head).load(std::memory_order_acquire);
    for (uint64_t tail = header_->data_tail; tail < head;) {
        uint64_t words[sizeof(SampleRecord) / sizeof *ring];
        for (size_t i = 0; i < std::size(words); ++i) words[i] = word_at(tail + i * sizeof *ring);
        SampleRecord record{};
        std::memcpy(&record, words, sizeof record);
        const uint64_t stack_at = tail + sizeof record;
        tail += std::max<size_t>(record.header.size, sizeof record.header);
        if (record.header.type != PERF_RECORD_SAMPLE || record.register_format != PERF_SAMPLE_REGS_ABI_64) continue;

        const uint64_t filled = record.stack_room != 0 ? word_at(stack_at + record.stack_room) : 0;
        const auto read_copy = [&](uintptr_t address) -> std::optional<uintptr_t> {
            const uint64_t offset = address - record.stack_pointer;
            if (offset >= filled || offset % sizeof *ring != 0) return std::nullopt;
            return word_at(stack_at + offset);
        };
        visit(record.time,
              unwind({record.address + 1, record.stack_pointer, record.frame_pointer, 0, record.link}, read_copy));
    }
    std::atomic_ref(header_->data_tail).store(head, std::memory_order_release);
}

}  // namespace commtrail::sampler
