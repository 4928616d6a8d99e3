// Walks the calling thread's stack.
#pragma once

#include <cstdint>
#include <span>

namespace commtrail {

/// A call in progress: where it returns to, and the stack pointer after that return.
struct Frame {
    uintptr_t return_address = 0;
    uintptr_t stack = 0;
};

/// The frame of the function that this stands in.
#define COMMTRAIL_OWN_FRAME                                                                                          \
    ::commtrail::Frame {                                                                                             \
        reinterpret_cast<uintptr_t>(__builtin_return_address(0)), reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()) \
    }

/// How much stack the function that `frame` returns to uses at that call, or 0 if that may vary. With it, the next
/// frame outwards is found without unwinding.
uint32_t fixed_frame_size(Frame frame);

inline Frame outer_frame(Frame frame, uint32_t size) {
    return {reinterpret_cast<const uintptr_t*>(frame.stack + size)[-1], frame.stack + size};
}

/// Call it when code that may have been unwound is unloaded. libunwind keeps the frame size of each address, even over
/// unw_flush_cache, and would apply it to what is loaded there next.
void distrust_cached_frames();

/// The return addresses from `first` outwards, as far as `room` lets the unwinder go. At least `first`.
std::span<const uintptr_t> return_addresses(uintptr_t first, std::span<uintptr_t> room);

}  // namespace commtrail
