// Hashes for the tables on the hot path, whose keys are addresses and handles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace commtrail {

/// A handle is an int in one MPI and a pointer in another.
template <typename Handle>
uint64_t key_of(Handle handle) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<uintptr_t>(handle);
    } else {
        return static_cast<uint32_t>(handle);
    }
}

template <typename Handle>
Handle handle_of(uint64_t key) {
    if constexpr (std::is_pointer_v<Handle>) {
        return reinterpret_cast<Handle>(key);
    } else {
        return static_cast<Handle>(key);
    }
}

/// Fibonacci hashing, which spreads aligned addresses over the low bits too.
struct KeyHash {
    size_t operator()(uint64_t key) const { return (key * 0x9e3779b97f4a7c15) >> 32; }
};

}  // namespace commtrail
