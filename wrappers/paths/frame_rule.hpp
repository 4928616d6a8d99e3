// How to get from a stack frame to its caller's, as the module's call frame information says.
#pragma once

#include <cstdint>

struct Dwarf_CFI_s;

namespace commtrail {

struct FrameRule {
    /// The CFA, DWARF's canonical frame address, is the caller's stack pointer.
    enum class Base : uint8_t { unknown, unchanged, cfa, stack_pointer, frame_pointer };
    struct Address {
        Base base = Base::unknown;
        int32_t offset = 0;
    };

    /// For the instruction at `address`, as the module's file numbers it. All is unknown where there is no rule.
    static FrameRule at(Dwarf_CFI_s* information, uint64_t address);

    Address cfa;
    /// Where the caller's values are saved. `unchanged` means that they are still in their registers.
    Address return_address;
    Address frame_pointer;
    bool cfa_is_stored = false;  ///< `cfa` is where the CFA is stored: the stack is realigned, or this is a signal.
    bool is_signal = false;      ///< The caller was interrupted, and has made no call.
    bool is_outermost = false;   ///< The program or the thread starts here.
};

}  // namespace commtrail
