#include "wrappers/runtime/own_stack.hpp"

#include <execinfo.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cfenv>
#include <csignal>
#include <stdexcept>
#include <vector>

namespace commtrail {
namespace {

/// Fills 512 KiB of the stack with `value`, and reads it back after `meanwhile`.
[[gnu::noinline]] bool keeps_a_large_frame(char value, void (*meanwhile)()) {
    volatile char frame[512 << 10];
    for (volatile char& byte : frame) byte = value;
    meanwhile();
    return std::all_of(std::begin(frame), std::end(frame), [&](char byte) { return byte == value; });
}

TEST(OwnStack, ServesSmallThreadsAtOnceAndNests) {
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    std::array<pthread_t, 12> threads{};
    static constexpr auto nested = [] { EXPECT_TRUE(on_own_stack([] { return keeps_a_large_frame(-1, [] {}); })); };
    const auto run = [](void* number) -> void* {
        const auto value = static_cast<char>(reinterpret_cast<uintptr_t>(number));
        EXPECT_TRUE(on_own_stack([&] { return keeps_a_large_frame(value, nested); }));
        return nullptr;
    };
    for (size_t i = 0; i < threads.size(); ++i)
        ASSERT_EQ(pthread_create(&threads[i], &small, run, reinterpret_cast<void*>(i)), 0);
    for (const pthread_t thread : threads) pthread_join(thread, nullptr);
    pthread_attr_destroy(&small);
}

TEST(OwnStack, KeepsErrnoAndTheFloatingPointEnvironment) {
    std::feclearexcept(FE_ALL_EXCEPT);
    std::feraiseexcept(FE_UNDERFLOW);
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_INEXACT);
    const int traps = fegetexcept();
    errno = EDOM;
    const int rounding_inside = on_own_stack([] {
        volatile double third = 1;
        volatile long double long_third = 1;
        third = third / 3;
        long_third = long_third / 3;
        errno = ENOENT;
        return std::fegetround();
    });
    const std::array after{errno, std::fetestexcept(FE_ALL_EXCEPT), std::fegetround(), fegetexcept()};
    std::fesetenv(FE_DFL_ENV);
    EXPECT_EQ(rounding_inside, FE_TONEAREST);
    EXPECT_EQ(after, (std::array{EDOM, FE_UNDERFLOW, FE_UPWARD, traps}));
}

TEST(OwnStack, UnwindsToItsCaller) {
    void* const caller = __builtin_return_address(0);
    std::vector<void*> path(32);
    path.resize(static_cast<size_t>(on_own_stack([&] { return backtrace(path.data(), 32); })));
    EXPECT_EQ(std::count(path.begin(), path.end(), caller), 1);
    EXPECT_THROW(on_own_stack([] { throw std::range_error("far"); }), std::range_error);
}

TEST(OwnStack, KeepsAHandlerOnTheAlternateStackFromTheNextSignal) {
    static std::vector<int> order;
    order.clear();
    order.reserve(2);  // A handler may not allocate.
    std::vector<char> memory(128 << 10);
    const stack_t alternate{memory.data(), 0, memory.size()};
    stack_t earlier{};
    sigaltstack(&alternate, &earlier);
    struct sigaction action {};
    action.sa_flags = SA_ONSTACK | static_cast<int>(SA_RESETHAND);
    action.sa_handler = [](int number) {
        on_own_stack([&] {
            if (number == SIGUSR1) raise(SIGUSR2);
            order.push_back(number);
        });
    };
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGUSR2, &action, nullptr);
    EXPECT_TRUE(on_own_stack([] { return keeps_a_large_frame(1, [] { raise(SIGUSR1); }); }));
    sigaltstack(&earlier, nullptr);
    EXPECT_EQ(order, (std::vector{SIGUSR1, SIGUSR2}));
}

}  // namespace
}  // namespace commtrail
