#include "wrappers/runtime/own_stack.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>

extern "C" {
/// Calls `function(argument)` with the stack pointer at `top`.
[[gnu::visibility("hidden")]] void commtrail_switch_stack(void* argument, void (*function)(void*), void* top);

// Null unless the program has that sanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom, size_t* size);
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier)
}

#if defined(__x86_64__)
asm(R"(
    .pushsection .text
    .type commtrail_switch_stack, %function
commtrail_switch_stack:
    .cfi_startproc
    pushq %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register rbp
    movq %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa rsp, 8
    .cfi_restore rbp
    ret
    .cfi_endproc
    .size commtrail_switch_stack, .-commtrail_switch_stack
    .popsection
)");
#else
asm(R"(
    .pushsection .text
    .p2align 2
    .type commtrail_switch_stack, %function
commtrail_switch_stack:
    .cfi_startproc
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
    .cfi_endproc
    .size commtrail_switch_stack, .-commtrail_switch_stack
    .popsection
)");
#endif

namespace commtrail {
namespace {

/// Only the pages in use take memory. A signal handler of the program may have to run here too.
constexpr size_t stack_size = 2 << 20;
constexpr size_t guard_size = 64 << 10;

/// A thread holds a stack only while it works on it, so a thread that ends leaves nothing behind.
std::atomic<char*> idle_stacks[8];

/// Null if there is no memory for one.
char* take_stack() {
    for (std::atomic<char*>& slot : idle_stacks) {
        char* const stack = slot.exchange(nullptr);
        if (stack == nullptr) continue;
        if (__tsan_acquire != nullptr) __tsan_acquire(stack);
        return stack;
    }
    constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    void* const stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (stack == MAP_FAILED) return nullptr;
    mprotect(stack, guard_size, PROT_NONE);
    return static_cast<char*>(stack);
}

void give_back(char* stack) {
    if (__tsan_release != nullptr) __tsan_release(stack);
    for (std::atomic<char*>& slot : idle_stacks) {
        if (char* none = nullptr; slot.compare_exchange_strong(none, stack)) return;
    }
    munmap(stack, stack_size);
}

/// Like feholdexcept and fesetenv, which are not in libc.
class DefaultFloatingPoint {
public:
#if defined(__x86_64__)
    DefaultFloatingPoint() {
        const uint32_t default_sse = 0x1f80;
        asm volatile("fnstenv %0; fninit; stmxcsr %1; ldmxcsr %2" : "=m"(x87_), "=m"(sse_) : "m"(default_sse));
    }
    ~DefaultFloatingPoint() { asm volatile("fldenv %0; ldmxcsr %1" : : "m"(x87_), "m"(sse_)); }

private:
    uint32_t x87_[7]{};
    uint32_t sse_ = 0;
#else
    DefaultFloatingPoint() { asm volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, xzr" : "=r"(control_), "=r"(flags_)); }
    ~DefaultFloatingPoint() { asm volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(control_), "r"(flags_)); }

private:
    uint64_t control_ = 0;
    uint64_t flags_ = 0;
#endif
};

/// AddressSanitizer aborts if a signal handler announces a change of stacks in the middle of another.
[[gnu::tls_model("initial-exec")]] thread_local volatile bool is_between_stacks = false;

/// One stay on a stack of the tracer's.
class Visit {
public:
    Visit(void (*function)(void*), void* argument) : function_(function), argument_(argument) {
        // Once a handler has left the alternate signal stack, the kernel would put the next handler over its frames.
        stack_t alternate{};
        holds_signals_ = sigaltstack(nullptr, &alternate) == 0 && (alternate.ss_flags & SS_ONSTACK) != 0;
        if (!holds_signals_) return;
        sigfillset(&mask_);
        const sigset_t all = mask_;
        pthread_sigmask(SIG_BLOCK, &all, &mask_);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
        if (stack_ != nullptr) {
            arrive(fake_stack_);
            give_back(stack_);
        }
        if (holds_signals_) pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
        errno = errno_;
    }

    void run() {
        if (stack_ == nullptr) return function_(argument_);
        depart(&fake_stack_, stack_, stack_size);
        commtrail_switch_stack(this, work, stack_ + stack_size);
    }

private:
    [[gnu::no_sanitize_address]] static void work(void* self) {
        const struct Return {
            Visit& visit;
            ~Return() { visit.depart(nullptr, visit.other_bottom_, visit.other_size_); }
        } on_return{*static_cast<Visit*>(self)};
        on_return.visit.arrive(nullptr);
        on_return.visit.function_(on_return.visit.argument_);
    }

    void depart(void** fake_stack, const void* bottom, size_t size) const {
        if (!tells_asan_) return;
        is_between_stacks = true;
        __sanitizer_start_switch_fiber(fake_stack, bottom, size);
    }
    void arrive(void* fake_stack) {
        if (!tells_asan_) return;
        __sanitizer_finish_switch_fiber(fake_stack, &other_bottom_, &other_size_);
        is_between_stacks = false;
    }

    int errno_ = errno;
    DefaultFloatingPoint floating_point_;
    void (*function_)(void*);
    void* argument_;
    char* stack_ = take_stack();
    bool holds_signals_ = false;
    sigset_t mask_{};
    bool tells_asan_ = __sanitizer_start_switch_fiber != nullptr && !is_between_stacks;
    void* fake_stack_ = nullptr;
    const void* other_bottom_ = nullptr;
    size_t other_size_ = 0;
};

}  // namespace

void call_on_own_stack(void (*function)(void*), void* argument) { Visit(function, argument).run(); }

}  // namespace commtrail
