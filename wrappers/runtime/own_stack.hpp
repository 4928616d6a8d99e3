// Runs the tracer's rare and heavy work away from the program's stack, which may be that of a small thread or a fiber.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

namespace commtrail {

/// Use on_own_stack. The preload has a copy of this function, so it needs libc alone.
void call_on_own_stack(void (*function)(void*), void* argument);

/// Returns `work()`, which runs on a stack that no other thread uses meanwhile, in the default floating-point
/// environment. The caller's errno and floating-point flags and traps are the same afterwards.
///
/// Calls may nest, and may come from a signal handler. Unwinders and exceptions find their way to the caller's frames.
/// `work` must not call the program's callbacks. It costs a system call, so keep it off the hot path.
template <typename Work>
auto on_own_stack(Work&& work) {
    using Result = std::decay_t<decltype(work())>;
    if constexpr (std::is_void_v<Result>) {
        auto run = [&] { work(); };
        call_on_own_stack([](void* argument) { (*static_cast<decltype(run)*>(argument))(); }, &run);
    } else {
        std::optional<Result> result;
        on_own_stack([&] { result.emplace(work()); });
        return Result(std::move(*result));
    }
}

}  // namespace commtrail
