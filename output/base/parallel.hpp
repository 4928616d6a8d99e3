// Runs independent pieces of work on all cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace commtrail {

/// Calls `work(i)` for each i below `count`. After an exception no more work is begun, and it is thrown here. So
/// many `processes` do this at once on this host, and share its cores.
inline void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work, size_t processes = 1) {
    // Each thread holds a few files open, and a login node may have hundreds of cores.
    constexpr size_t most_threads = 64;
    std::atomic<size_t> next = 0;
    const auto take_turns = [&] {
        try {
            for (size_t i = next++; i < count; i = next++) work(i);
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> helpers;
    const size_t threads = std::min({count, std::thread::hardware_concurrency() / processes, most_threads});
    while (helpers.size() + 1 < threads) helpers.push_back(std::async(std::launch::async, take_turns));
    take_turns();
    for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace commtrail
