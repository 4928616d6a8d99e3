// Walks a stack: the calling thread's own, another thread's, or a copy that the kernel has made.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "wrappers/paths/code_map.hpp"

namespace commtrail {

/// The frames of a longer path are left out at its outer end.
inline constexpr size_t deepest_path = 256;

/// Where a walk starts.
struct Registers {
    uintptr_t address = 0;  ///< As in a CodeAddress.
    uintptr_t stack_pointer = 0;
    uintptr_t frame_pointer = 0;     ///< 0 where it is not known.
    uintptr_t frame_pointer_at = 0;  ///< If this is set, the frame pointer is saved there.
    uintptr_t link = 0;              ///< On AArch64, the return address of a function that has not saved it.
};

/// Reads a word of the stack. Empty for an address outside the stack.
using StackReader = std::function<std::optional<uintptr_t>(uintptr_t address)>;

/// Reads any address of this process, through the kernel, and so never faults.
std::optional<uintptr_t> read_safely(uintptr_t address);

/// The frames from `start` outwards, without those that start the program or the thread. The walk ends after a frame
/// for which `goes_on` is false. It reads only the words that its result depends on.
std::vector<CodeAddress> unwind(const Registers& start, const StackReader& read,
                                const std::function<bool(const CodeAddress&)>& goes_on = {});

}  // namespace commtrail
