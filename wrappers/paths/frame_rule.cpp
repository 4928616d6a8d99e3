#include "wrappers/paths/frame_rule.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <memory>
#include <span>

namespace commtrail {
namespace {

using Base = FrameRule::Base;
using Expression = std::span<const Dwarf_Op>;

#if defined(__x86_64__)
constexpr int frame_pointer_register = 6;
constexpr int stack_pointer_register = 7;
#else
constexpr int frame_pointer_register = 29;
constexpr int stack_pointer_register = 31;
#endif

/// Understands a register plus an offset.
FrameRule::Address address_in(const Dwarf_Op& operation) {
    const bool is_extended = operation.atom == DW_OP_bregx;
    const int number = is_extended ? static_cast<int>(operation.number) : operation.atom - DW_OP_breg0;
    const auto offset = static_cast<int32_t>(is_extended ? operation.number2 : operation.number);
    if (number == stack_pointer_register) return {Base::stack_pointer, offset};
    if (number == frame_pointer_register) return {Base::frame_pointer, offset};
    return {};
}

/// The linker gives all entries of the x86-64 procedure linkage table one expression, which depends on the address.
bool is_of_linkage_table(Expression cfa) { return cfa.size() == 9 && cfa[2].atom == DW_OP_lit15; }

void read_cfa(Dwarf_Frame* frame, uint64_t address, FrameRule& rule) {
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0) return;
    const Expression cfa(operations, count);
    rule.cfa_is_stored = cfa.size() == 2 && cfa[1].atom == DW_OP_deref;
    if (cfa.size() == 1 || rule.cfa_is_stored) rule.cfa = address_in(cfa[0]);
    if (is_of_linkage_table(cfa)) {
        const bool has_pushed = address % 16 >= static_cast<uint64_t>(cfa[4].atom - DW_OP_lit0);
        rule.cfa = {Base::stack_pointer, has_pushed ? 16 : 8};
    }
}

/// Sets `is_undefined` if the caller has no such value.
FrameRule::Address saved_register(Dwarf_Frame* frame, int number, bool& is_undefined) {
    Dwarf_Op room[3];
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0) return {};
    is_undefined = count == 0 && operations != nullptr;
    if (count == 0) return {is_undefined ? Base::unknown : Base::unchanged};

    // libdw starts each expression with the CFA.
    const Expression saved(operations, count);
    if (saved[0].atom != DW_OP_call_frame_cfa || saved.size() > 2) return {};
    if (saved.size() == 1) return {Base::cfa};
    if (saved[1].atom == DW_OP_plus_uconst) return {Base::cfa, static_cast<int32_t>(saved[1].number)};
    return address_in(saved[1]);
}

}  // namespace

FrameRule FrameRule::at(Dwarf_CFI* information, uint64_t address) {
    FrameRule rule;
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(information, address, &frame) != 0) return rule;
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);

    const int return_register = dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal);
    bool ignored = false;
    read_cfa(frame, address, rule);
    rule.return_address = saved_register(frame, return_register, rule.is_outermost);
    rule.frame_pointer = saved_register(frame, frame_pointer_register, ignored);
    return rule;
}

}  // namespace commtrail
