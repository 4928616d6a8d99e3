#include "wrappers/paths/tail_calls.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "wrappers/paths/modules.hpp"
#include "wrappers/preload/dynamic_section.hpp"

namespace commtrail {

#if defined(__x86_64__)
namespace {

/// The ends of the jumps that lead to MPI, the last one first.
using Chain = std::vector<uintptr_t>;

/// Reads the machine code of one module. It searches for byte patterns, and believes one only if it leads exactly to a
/// function or to an entry of the global offset table.
class Code {
public:
    explicit Code(uintptr_t address) : module_(LoadedModule::at(address)) {}

    /// Where a call or jump goes: to `target`, or to what the global offset table holds at `slot`.
    struct Branch {
        uintptr_t end = 0;
        uintptr_t target = 0;
        uintptr_t slot = 0;
    };

    Branch call_before(uintptr_t end) const {
        if (has(end - 5, "\xe8")) return direct(end);
        return has(end - 6, "\xff\x15") ? indirect(end) : Branch();
    }

    std::vector<Branch> jumps_in(AddressRange range) const {
        std::vector<Branch> jumps;
        for (const AddressRange part : executable_parts()) {
            for (uintptr_t at = std::max(part.begin, range.begin); at + 2 <= std::min(part.end, range.end); ++at) {
                const auto* byte = reinterpret_cast<const uint8_t*>(at);
                if (byte[0] == 0xeb || byte[0] >> 4 == 7)
                    jumps.push_back({at + 2, at + 2 + static_cast<uintptr_t>(static_cast<int8_t>(byte[1]))});
                if (byte[0] == 0xe9) jumps.push_back(direct(at + 5));
                if (byte[0] == 0x0f && byte[1] >> 4 == 8) jumps.push_back(direct(at + 6));
                if (byte[0] == 0xff && byte[1] == 0x25) jumps.push_back(indirect(at + 6));
            }
        }
        std::erase_if(jumps, [](const Branch& jump) { return jump.end == 0; });
        return jumps;
    }

    /// The entries of the global offset table that stand for `function`, in C's spelling or in Fortran's.
    std::set<uintptr_t> slots_of(std::string_view function) const {
        std::set<uintptr_t> slots;
        const auto add_if_named = [&](const char* name, const ElfW(Sym)&, const uintptr_t* slot) {
            if (strncasecmp(name, function.data(), function.size()) != 0) return;
            const std::string_view rest = name + function.size();
            if (rest.empty() || rest == "_" || rest.starts_with("_f08"))
                slots.insert(reinterpret_cast<uintptr_t>(slot));
        };
        DynamicSection(module_.bias, module_.segments).for_each_reference(true, add_if_named);
        return slots;
    }

    /// Whether any `lea` loads the address of `function`.
    bool takes_address_of(uintptr_t function) const {
        for (const AddressRange part : executable_parts()) {
            for (uintptr_t at = part.begin; at + 6 <= part.end; ++at) {
                const auto* byte = reinterpret_cast<const uint8_t*>(at);
                if (byte[0] == 0x8d && (byte[1] & 0xc7) == 5 && operand(at + 6) == function) return true;
            }
        }
        return false;
    }

private:
    std::vector<AddressRange> executable_parts() const {
        std::vector<AddressRange> parts;
        for (const ElfW(Phdr) & segment : module_.segments) {
            const uintptr_t begin = module_.bias + segment.p_vaddr;
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
                parts.push_back({begin, begin + segment.p_filesz});
        }
        return parts;
    }

    bool holds(uintptr_t address, size_t bytes) const {
        return module_.holds(address) && module_.holds(address + bytes - 1);
    }

    bool has(uintptr_t address, std::string_view bytes) const {
        return holds(address, bytes.size()) &&
               std::string_view(reinterpret_cast<const char*>(address), bytes.size()) == bytes;
    }

    /// The address that the relative operand before `end` names, or 0.
    uintptr_t operand(uintptr_t end) const {
        int32_t distance = 0;
        if (!holds(end - sizeof distance, sizeof distance)) return 0;
        std::memcpy(&distance, reinterpret_cast<const void*>(end - sizeof distance), sizeof distance);
        return end + static_cast<uintptr_t>(distance);
    }

    Branch indirect(uintptr_t end) const {
        const uintptr_t slot = operand(end);
        if (slot % sizeof slot != 0 || !holds(slot, sizeof slot)) return {};
        return {end, *reinterpret_cast<const uintptr_t*>(slot), slot};
    }

    /// It goes on through an entry of the procedure linkage table.
    Branch direct(uintptr_t end) const {
        const uintptr_t target = operand(end);
        if (!holds(target, 1)) return {};
        uintptr_t entry = target + (has(target, "\xf3\x0f\x1e\xfa") ? 4 : 0);  // endbr64
        entry += has(entry, "\xf2") ? 1 : 0;                                   // bnd
        if (!has(entry, "\xff\x25")) return {end, target};
        const Branch onwards = indirect(entry + 6);
        return {end, onwards.target, onwards.slot};
    }

    LoadedModule module_;
};

/// All ways from the function that starts at `start` to `callee`, by at most `depth` jumps.
std::vector<Chain> chains_from(uintptr_t start, std::string_view callee, int depth) {
    const CodeAddress entry = CodeMap().locate(start + 1);
    if (depth == 0 || entry.module == nullptr || entry.module->is_tracer) return {};
    const AddressRange function = entry.module->function_at(start);
    if (function.begin != start || caller_at(start + 1) != Caller::program) return {};

    const Code code(start);
    const std::set<uintptr_t> slots = code.slots_of(callee);
    std::vector<Chain> chains;
    for (const Code::Branch& jump : code.jumps_in(function)) {
        if (slots.contains(jump.slot)) {
            chains.push_back({jump.end});
        } else if (!function.holds(jump.target)) {
            for (Chain& chain : chains_from(jump.target, callee, depth - 1))
                chains.emplace_back(std::move(chain)).push_back(jump.end);
        }
    }
    return chains;
}

/// OpenMP's runtime calls the body of a parallel region through a pointer, and never calls MPI by itself.
std::vector<Chain> chains_from_parallel_regions(std::span<const CodeAddress> path, std::string_view callee) {
    const CodeMap map;
    std::set<CodeModule*> modules;
    for (const CodeAddress& frame : path) modules.insert(frame.module.get());
    for (const auto& module : map.modules()) {
        if (module->name.empty()) modules.insert(module.get());
    }
    std::vector<Chain> chains;
    for (CodeModule* module : modules) {
        const Code code(module->range.begin);
        const std::set<uintptr_t> slots = code.slots_of(callee);
        if (slots.empty()) continue;
        for (const Code::Branch& jump : code.jumps_in(module->range)) {
            if (slots.contains(jump.slot) && code.takes_address_of(module->function_at(jump.end - 1).begin))
                chains.push_back({jump.end});
        }
    }
    return chains;
}

}  // namespace

std::vector<CodeAddress> find_tail_calls(std::span<const CodeAddress> path, std::string_view callee) {
    constexpr int most_jumps = 3;
    const uintptr_t innermost = path.front().address;
    if (path.front().module == nullptr) return {};

    const bool is_in_openmp = LoadedModule::at(innermost).is_named({"libgomp", "libomp", "libiomp"});
    const uintptr_t called = Code(innermost).call_before(innermost).target;
    std::vector<Chain> chains =
        is_in_openmp ? chains_from_parallel_regions(path, callee) : chains_from(called, callee, most_jumps);
    // Where the called function has several jumps to MPI, it is known and the line is not.
    const auto is_one_jump = [](const Chain& chain) { return chain.size() == 1; };
    if (!is_in_openmp && chains.size() > 1 && std::all_of(chains.begin(), chains.end(), is_one_jump))
        chains = {{called + 1}};

    std::vector<CodeAddress> frames;
    for (const uintptr_t end : chains.size() == 1 ? chains.front() : Chain()) frames.push_back(CodeMap().locate(end));
    return frames;
}
#else
std::vector<CodeAddress> find_tail_calls(std::span<const CodeAddress>, std::string_view) { return {}; }
#endif

}  // namespace commtrail
