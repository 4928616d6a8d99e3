#include "wrappers/preload/absent.hpp"

#include "wrappers/preload/dynamic_section.hpp"
#include "wrappers/preload/jumps.hpp"
#include "wrappers/preload/lookup.hpp"
#include "wrappers/preload/patcher.hpp"

namespace commtrail {
namespace {

/// `slot_count` or more for an address that is not one of the preload's jumps.
size_t slot_at(uintptr_t address) {
    return (address - reinterpret_cast<uintptr_t>(commtrail_jumps)) / sizeof *commtrail_jumps;
}

}  // namespace

void clear_weak_references() {
    Patcher patcher;
    for_each_module_unlocked([&](const dl_phdr_info& module) {
        DynamicSection(module).for_each_reference(
            false, [&](const char* name, const ElfW(Sym) & symbol, const uintptr_t* reference) {
                if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) return;
                const size_t slot = slot_at(*reference);
                if (!is_an_mpi_name(name) || slot >= slot_count) return;
                // A search alone would not do: it does not find a name that has been redirected to the preload.
                if (commtrail_slots[slot] == nullptr && find_anywhere(name) == nullptr) patcher.write(reference, 0);
            });
    });
}

void hide_unused_exports() {
    Patcher patcher;
    const DynamicSection own(own_bias(), _DYNAMIC);
    for (const ElfW(Sym) & symbol : own.symbols()) {
        const size_t slot = slot_at(own_bias() + symbol.st_value);
        // The loader skips a symbol that has no value.
        if (slot < first_fortran_slot && commtrail_slots[slot] == nullptr) patcher.write(&symbol.st_value, 0);
    }
}

}  // namespace commtrail
