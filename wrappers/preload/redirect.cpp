// This code runs inside the program's dlopen. It calls neither dlopen nor dlsym, which could run constructors out of
// order, and would change what dlerror returns.
#include "wrappers/preload/redirect.hpp"

#include <cstring>

#include "wrappers/preload/dynamic_section.hpp"
#include "wrappers/preload/lookup.hpp"
#include "wrappers/preload/patcher.hpp"

namespace commtrail {
namespace {

/// The loader's count of modules ever loaded, at the last look. 0 before the first.
unsigned long long loads_seen = 0;

struct Modules {
    unsigned long long loads = 0;
    size_t count = 0;
    size_t mpi_count = 0;
    dl_phdr_info mpi{};
};

Modules survey_modules() {
    Modules all;
    for_each_module([&](const dl_phdr_info& module) {
        all.loads = module.dlpi_adds;
        ++all.count;
        if (all.loads == loads_seen || !may_be_mpi(module) || !DynamicSection(module).find("PMPI_Init")) return;
        ++all.mpi_count;
        all.mpi = module;
    });
    return all;
}

bool holds(const dl_phdr_info& module, uintptr_t address) {
    for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
        if (segment.p_type == PT_LOAD && address - module.dlpi_addr - segment.p_vaddr < segment.p_memsz) return true;
    }
    return false;
}

class Redirection {
public:
    explicit Redirection(const dl_phdr_info& mpi) : mpi_(mpi), mpi_symbols_(mpi) {}

    /// Makes the MPI library's MPI_ symbols point to the preload. Its PMPI_ symbols stay, for the tracer's own use.
    void change_symbols() {
        if (!holds(mpi_, mpi_.dlpi_addr + value_of("MPI_Init"))) return;  // It was done at an earlier look.
        const char* names = mpi_symbols_.names();
        for (const ElfW(Sym) & symbol : mpi_symbols_.symbols()) {
            const char* name = names + symbol.st_name;
            if (const uintptr_t jump = name[0] == 'M' && symbol.st_shndx != SHN_UNDEF ? jump_for(name) : 0)
                patcher_.write(&symbol.st_value, jump - mpi_.dlpi_addr);
        }
    }

    /// Changes the references that the loader has bound to the MPI library, or may bind to its PMPI_ symbols later.
    void change_references(const dl_phdr_info& module) {
        if (module.dlpi_addr == mpi_.dlpi_addr) return;
        DynamicSection(module).for_each_reference(
            true, [&](const char* name, const ElfW(Sym) & symbol, const uintptr_t* reference) {
                const uintptr_t jump = symbol.st_shndx == SHN_UNDEF ? jump_for(name) : 0;
                if (jump == 0) return;
                const bool is_unbound = holds(module, *reference);
                if (holds(mpi_, *reference) || (is_unbound && name[0] == 'P' && loads_seen != 0))
                    patcher_.write(reference, jump);
            });
    }

private:
    uintptr_t value_of(const char* name) const {
        const ElfW(Sym)* symbol = mpi_symbols_.find(name);
        return symbol != nullptr ? symbol->st_value : 0;
    }

    /// The preload's PMPI_X for MPI_X or PMPI_X, or 0. The preload's MPI_X may lead to another tool, which would call
    /// itself for ever if it found that function in the MPI library.
    uintptr_t jump_for(const char* name) const {
        if (!is_an_mpi_name(name)) return 0;
        char profiling_name[64] = "P";
        std::strncat(profiling_name, name + (name[0] == 'P' ? 1 : 0), sizeof profiling_name - 2);
        const ElfW(Sym)* jump = own_symbols_.find(profiling_name);
        return jump != nullptr && jump->st_value != 0 && value_of(profiling_name) != 0 ? own_bias() + jump->st_value
                                                                                       : 0;
    }

    const dl_phdr_info& mpi_;
    DynamicSection mpi_symbols_;
    DynamicSection own_symbols_{own_bias(), _DYNAMIC};
    Patcher patcher_;
};

}  // namespace

void start_redirecting() {
    const Modules all = survey_modules();
    // Of two MPI libraries, one may be a translation layer that calls the other through its handle.
    if (all.mpi_count == 1) {
        Redirection redirection(all.mpi);
        redirection.change_symbols();
        size_t left = all.count;
        for_each_module([&](const dl_phdr_info& module) {
            if (left-- <= all.loads - loads_seen) redirection.change_references(module);  // New modules come last.
        });
    }
    loads_seen = all.loads;
}

void redirect_in_new_modules() {
    if (loads_seen != 0) start_redirecting();
}

}  // namespace commtrail
