#include "wrappers/sampler/fatal_signals.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "output/base/clock.hpp"
#include "wrappers/paths/unwinding.hpp"
#include "wrappers/runtime/background.hpp"
#include "wrappers/sampler/observer.hpp"

namespace commtrail::sampler {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

enum class Stage { none, arriving, described, recorded };

struct Crash {
    std::atomic<Stage> stage = Stage::none;
    int signal = 0;
    pid_t thread = 0;
    uint64_t monotonic_ns = 0;
    Registers registers;
} crash;

std::array<struct sigaction, NSIG> earlier_actions;
pid_t watched_process = 0;

Registers registers_of(const mcontext_t& machine) {
#if defined(__x86_64__)
    const auto value = [&](int number) { return static_cast<uintptr_t>(machine.gregs[number]); };
    return {value(REG_RIP) + 1, value(REG_RSP), value(REG_RBP)};
#else
    return {machine.pc + 1, machine.sp, machine.regs[29], 0, machine.regs[30]};
#endif
}

/// The thread may hold any lock, so another one does the work, and this one does not wait for it for ever.
void wait_until_recorded() {
    constexpr timespec pause{0, 500'000};
    constexpr int most_pauses = 2000;
    for (int i = 0; i < most_pauses && crash.stage != Stage::recorded; ++i) nanosleep(&pause, nullptr);
}

void handle(int signal, siginfo_t* information, void* context) {
    const int earlier_errno = errno;
    if (getpid() == watched_process) {
        if (Stage none = Stage::none; crash.stage.compare_exchange_strong(none, Stage::arriving)) {
            crash.signal = signal;
            crash.thread = own_thread_id();
            crash.monotonic_ns = clock::monotonic_ns();
            crash.registers = registers_of(static_cast<ucontext_t*>(context)->uc_mcontext);
            crash.stage = Stage::described;
            background::hurry();
        }
        wait_until_recorded();
    }
    sigaction(signal, &earlier_actions[static_cast<size_t>(signal)], nullptr);
    // After a fault, the instruction runs again and faults again. A signal that was sent has to be sent again.
    const bool is_fault = information->si_code > 0 && !(signal == SIGBUS && information->si_code == BUS_MCEERR_AO);
    if (!is_fault) syscall(SYS_rt_tgsigqueueinfo, getpid(), own_thread_id(), signal, information);
    errno = earlier_errno;
}

bool only_ends_the_process(const struct sigaction& action) {
    if (action.sa_handler == SIG_DFL) return true;
    return LoadedModule::at(reinterpret_cast<uintptr_t>(action.sa_handler))
        .is_named({"libopen-pal.", "libucs.", "libmpi.", "libmpich.", "libinfinipath.", "libpsm2.", "libgfortran."});
}

/// Without one, no handler can run when the stack has overflowed.
void give_thread_a_signal_stack() {
    constexpr size_t size = 256 << 10;
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    stack = {mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0), 0, size};
    if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, nullptr);
}

/// A handler of the program's that asks for a signal stack would get ours, which is smaller than the thread's own.
bool any_handler_wants_a_signal_stack() {
    for (int signal = 1; signal < NSIG; ++signal) {
        struct sigaction action {};
        if (sigaction(signal, nullptr, &action) != 0 || only_ends_the_process(action)) continue;
        if ((action.sa_flags & SA_ONSTACK) != 0) return true;
    }
    return false;
}

}  // namespace

void watch_for_fatal_signals() {
    watched_process = getpid();
    if (own_thread_id() == watched_process && !any_handler_wants_a_signal_stack()) give_thread_a_signal_stack();
    struct sigaction ours {};
    ours.sa_sigaction = handle;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    sigfillset(&ours.sa_mask);
    for (const int signal : fatal_signals) {
        struct sigaction& earlier = earlier_actions[static_cast<size_t>(signal)];
        if (sigaction(signal, nullptr, &earlier) == 0 && only_ends_the_process(earlier))
            sigaction(signal, &ours, nullptr);
    }
}

void stop_watching_for_fatal_signals() {
    crash.stage = Stage::recorded;
    for (const int signal : fatal_signals) {
        struct sigaction now {};
        if (sigaction(signal, nullptr, &now) == 0 && now.sa_sigaction == handle)
            sigaction(signal, &earlier_actions[static_cast<size_t>(signal)], nullptr);
    }
}

void record_fatal_signal(const std::function<void(Observation)>& record) {
    if (crash.stage != Stage::described) return;
    std::vector<CodeAddress> stack = unwind(crash.registers, read_safely);
#if defined(__x86_64__)
    // After a call through a bad pointer, the top of the stack tells who made it.
    if (Registers caller = crash.registers; stack.front().module == nullptr) {
        caller.address = read_safely(caller.stack_pointer).value_or(0);
        caller.stack_pointer += sizeof caller.address;
        if (CodeMap().locate(caller.address).module != nullptr) stack = unwind(caller, read_safely);
    }
#endif
    record({crash.monotonic_ns, SampleKind::fatal_signal, crash.thread, static_cast<uint64_t>(crash.signal),
            std::move(stack), location_of(crash.thread)});
    crash.stage = Stage::recorded;
}

}  // namespace commtrail::sampler
