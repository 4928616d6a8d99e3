// Prefetching. With thousands of ranks, the pending messages do not fit into the cache.
#pragma once

#include <cstddef>

namespace commtrail {

/// Starts to fetch all of an object that will soon be needed.
template <typename Object>
void prefetch(const Object& object) {
    constexpr size_t cache_line = 64;
    const auto* bytes = reinterpret_cast<const char*>(&object);
    for (size_t offset = 0; offset < sizeof object; offset += cache_line) __builtin_prefetch(bytes + offset);
    __builtin_prefetch(bytes + sizeof object - 1);
}

}  // namespace commtrail
