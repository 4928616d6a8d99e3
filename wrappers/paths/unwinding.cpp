#include "wrappers/paths/unwinding.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace commtrail {
namespace {

using Base = FrameRule::Base;

class Walk {
public:
    Walk(const Registers& start, const StackReader& read) : now_(start), read_(read) {}

    uintptr_t address() const { return now_.address; }

    /// Moves to the caller of `frame`. False if there is none, or it cannot be found.
    bool step(const CodeAddress& frame, const FrameRule& rule) {
        std::optional<uintptr_t> cfa = address_of(rule.cfa, 0);
        if (cfa && rule.cfa_is_stored) cfa = read_(*cfa);
        if (!cfa && rule.cfa.base == Base::frame_pointer) cfa = search_for_cfa(frame);
        // A signal's handler may run on another stack. In all other steps the stack pointer cannot go down.
        if (!cfa || (!rule.is_signal && *cfa < now_.stack_pointer)) return false;

        const std::optional<uintptr_t> returns_to = return_address(rule, *cfa);
        if (!returns_to || *returns_to == 0) return false;
        if (rule.frame_pointer.base != Base::unchanged) {
            // After an epilogue has popped the frame pointer, the rule still names its place below the stack.
            const uintptr_t saved_at = address_of(rule.frame_pointer, *cfa).value_or(0);
            if (saved_at == 0 || saved_at >= now_.stack_pointer) now_ = {.frame_pointer_at = saved_at};
        }
        now_.address = *returns_to + (rule.is_signal ? 1 : 0);
        now_.stack_pointer = *cfa;
        now_.link = 0;
        return true;
    }

private:
    std::optional<uintptr_t> address_of(FrameRule::Address place, uintptr_t cfa) {
        if (place.base == Base::frame_pointer && now_.frame_pointer_at != 0)
            now_.frame_pointer = read_(std::exchange(now_.frame_pointer_at, 0)).value_or(0);
        const uintptr_t base = place.base == Base::cfa             ? cfa
                               : place.base == Base::stack_pointer ? now_.stack_pointer
                               : place.base == Base::frame_pointer ? now_.frame_pointer
                                                                   : 0;
        if (base == 0) return std::nullopt;
        return base + static_cast<uintptr_t>(place.offset);
    }

    std::optional<uintptr_t> return_address(const FrameRule& rule, uintptr_t cfa) {
        // AArch64 may keep a signature in the highest bits.
        constexpr uintptr_t address_bits = (uintptr_t{1} << 48) - 1;
        if (rule.return_address.base == Base::unchanged) return now_.link & address_bits;
        const std::optional<uintptr_t> saved_at = address_of(rule.return_address, cfa);
        const std::optional<uintptr_t> saved = saved_at ? read_(*saved_at) : std::nullopt;
        return saved ? std::optional(*saved & address_bits) : std::nullopt;
    }

    /// The kernel does not tell the frame pointer of a thread that sleeps. The frame ends with a word that follows a
    /// call of this very function.
    std::optional<uintptr_t> search_for_cfa([[maybe_unused]] const CodeAddress& frame) {
#if defined(__x86_64__)
        constexpr size_t largest_frame = 4096;
        constexpr uint8_t call_by_name = 0xe8;
        const uintptr_t function = frame.module->function_at(frame.address - 1).begin;
        for (uintptr_t at = now_.stack_pointer; at < now_.stack_pointer + largest_frame; at += sizeof at) {
            const std::optional<uintptr_t> word = read_(at);
            if (!word) break;
            if (!frame.module->range.holds(*word)) continue;
            const uintptr_t code = read_safely(*word - sizeof code).value_or(0);
            const auto distance = static_cast<uintptr_t>(static_cast<int32_t>(code >> 32));
            if (static_cast<uint8_t>(code >> 24) == call_by_name && *word + distance == function) return at + sizeof at;
        }
#endif
        return std::nullopt;
    }

    Registers now_;
    const StackReader& read_;
};

}  // namespace

std::optional<uintptr_t> read_safely(uintptr_t address) {
    uintptr_t word = 0;
    const iovec into{&word, sizeof word};
    const iovec from{reinterpret_cast<void*>(address), sizeof word};
    if (syscall(SYS_process_vm_readv, getpid(), &into, 1, &from, 1, 0) != sizeof word) return std::nullopt;
    return word;
}

std::vector<CodeAddress> unwind(const Registers& start, const StackReader& read,
                                const std::function<bool(const CodeAddress&)>& goes_on) {
    const CodeMap code;
    std::vector<CodeAddress> path;
    for (Walk walk(start, read); path.size() < deepest_path;) {
        const CodeAddress frame = code.locate(walk.address());
        // A stack that the program has made by itself may end with any word.
        if (frame.module == nullptr && !path.empty()) break;
        path.push_back(frame);
        if (frame.module == nullptr || (goes_on && !goes_on(frame))) return path;

        const FrameRule rule = frame.module->rule_at(frame.address - 1);
        if (rule.is_outermost && path.size() > 1) path.pop_back();
        if (rule.is_outermost || !walk.step(frame, rule)) break;
    }
    size_t kept = path.size();
    while (kept > 0 && path[kept - 1].module->is_libc) --kept;
    if (kept > 0) path.resize(kept);
    return path;
}

}  // namespace commtrail
