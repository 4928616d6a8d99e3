#include "wrappers/preload/absent.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "wrappers/preload/dynamic_section.hpp"
#include "wrappers/preload/jumps.hpp"
#include "wrappers/preload/lookup.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for where this library begins.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace commtrail {
namespace {

/// Writes to what the loader has made read-only, with no change of protection for another thread to trip over.
class RelocationPatcher {
public:
    RelocationPatcher() = default;
    RelocationPatcher(const RelocationPatcher&) = delete;
    RelocationPatcher& operator=(const RelocationPatcher&) = delete;
    ~RelocationPatcher() {
        if (memory_ >= 0) close(memory_);
    }

    void erase(const void* word) {
        if (memory_ < 0) memory_ = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
        const uintptr_t zero = 0;
        [[maybe_unused]] const ssize_t written = pwrite(memory_, &zero, sizeof zero, reinterpret_cast<off_t>(word));
    }

private:
    int memory_ = -1;
};

bool is_an_mpi_name(const char* name) { return std::strncmp(name + (name[0] == 'P' ? 1 : 0), "MPI", 3) == 0; }

/// The loader holds a lock while it lists modules, under which no symbol may be looked up. So this lists them by
/// number.
bool find_module(size_t number, dl_phdr_info& found) {
    struct Search {
        size_t to_skip;
        dl_phdr_info& found;
    } search{number, found};
    const auto visit = [](dl_phdr_info* module, size_t, void* data) {
        auto& state = *static_cast<Search*>(data);
        state.found = *module;
        return state.to_skip-- == 0 ? 1 : 0;
    };
    return dl_iterate_phdr(visit, &search) != 0;
}

}  // namespace

void clear_weak_references() {
    RelocationPatcher patcher;
    dl_phdr_info module{};
    for (size_t number = 0; find_module(number, module); ++number) {
        const DynamicSection dynamic(module.dlpi_addr, {module.dlpi_phdr, module.dlpi_phnum});
        const auto* symbols = dynamic.table<ElfW(Sym)>(DT_SYMTAB);
        const char* names = dynamic.names();
        for (const ElfW(Rela) & relocation : dynamic.relocations()) {
            const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
            if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
            const char* name = names + symbol.st_name;
            const auto* reference = reinterpret_cast<void* const*>(module.dlpi_addr + relocation.r_offset);
            if (is_an_mpi_name(name) && module_of(*reference) == &__ehdr_start && find_anywhere(name) == nullptr)
                patcher.erase(reference);
        }
    }
}

void hide_unused_exports() {
    RelocationPatcher patcher;
    const auto bias = reinterpret_cast<uintptr_t>(&__ehdr_start);
    for (const ElfW(Sym) & symbol : DynamicSection(bias, _DYNAMIC).symbols()) {
        const size_t slot =
            (bias + symbol.st_value - reinterpret_cast<uintptr_t>(commtrail_jumps)) / sizeof *commtrail_jumps;
        // The loader passes over a symbol that has no value.
        if (slot < first_fortran_slot && commtrail_slots[slot] == nullptr) patcher.erase(&symbol.st_value);
    }
}

}  // namespace commtrail
