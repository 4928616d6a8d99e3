#include "wrappers/modules.hpp"

#include <dlfcn.h>
#include <link.h>
#include <strings.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "wrappers/tracer.hpp"

namespace commtrail {
namespace {

struct LoadedModule {
    std::string name;
    uintptr_t bias = 0;
    std::span<const ElfW(Phdr)> segments;

    bool holds(uintptr_t address) const {
        return std::any_of(segments.begin(), segments.end(), [&](const ElfW(Phdr) & segment) {
            return segment.p_type == PT_LOAD && address - bias - segment.p_vaddr < segment.p_memsz;
        });
    }
    bool holds(const void* address) const { return holds(reinterpret_cast<uintptr_t>(address)); }

    bool is_named(std::initializer_list<std::string_view> prefixes) const {
        const std::string_view file = std::string_view(name).substr(name.rfind('/') + 1);
        return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return file.starts_with(prefix); });
    }

    std::string build_id() const {
        for (const ElfW(Phdr) & segment : segments) {
            if (segment.p_type != PT_NOTE) continue;
            const size_t align = std::max<size_t>(segment.p_align, 4);
            const auto padded = [&](size_t size) { return (size + align - 1) / align * align; };
            const auto* notes = reinterpret_cast<const char*>(bias + segment.p_vaddr);
            for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
                const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
                const size_t bits = padded(at + sizeof *note + note->n_namesz);
                if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU")
                    return {notes + bits, note->n_descsz};
                at = padded(bits + note->n_descsz);
            }
        }
        return {};
    }
};

/// Empty for generated code.
LoadedModule module_at(uintptr_t address) {
    std::pair<uintptr_t, LoadedModule> search{address, {}};
    dl_iterate_phdr(
        [](dl_phdr_info* info, size_t, void* data) {
            auto& [wanted, found] = *static_cast<decltype(search)*>(data);
            LoadedModule module{"", info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
            if (!module.holds(wanted)) return 0;
            found = module;
            found.name = info->dlpi_name;
            return 1;
        },
        &search);
    return search.second;
}

/// The loader has no name for the program, and a relative one for a plugin that was opened by one.
std::string mapped_file(uintptr_t address) {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        char* dash = nullptr;
        const uintptr_t start = std::strtoull(line.c_str(), &dash, 16);
        if (address < start || address >= std::strtoull(dash + 1, nullptr, 16)) continue;
        return line.substr(std::min(line.find('/'), line.size()));
    }
    return {};
}

/// MPI calls its own functions by name, and the program's callbacks through a pointer. If a callback's last act is to
/// jump to an MPI function, that function returns straight to MPI, and only this tells the two apart.
bool follows_call_by_name(uintptr_t address, const LoadedModule& module) {
    const auto* code = reinterpret_cast<const uint8_t*>(address);
    int32_t word = 0;
    std::memcpy(&word, code - sizeof word, sizeof word);
#if defined(__x86_64__)
    const bool has_relative_operand = code[-5] == 0xe8 || (code[-6] == 0xff && code[-5] == 0x15);
    return has_relative_operand && module.holds(address + static_cast<uintptr_t>(intptr_t{word}));
#else
    return (static_cast<uint32_t>(word) >> 26) == 0x25 && module.holds(address);  // bl
#endif
}

/// Another tool's MPI_Send, or its mpi_send_, has to be a dynamic symbol in order to get the program's calls.
bool is_in_function_named_like_mpi(uintptr_t address) {
    Dl_info symbol;
    if (dladdr(reinterpret_cast<void*>(address - 1), &symbol) == 0 || symbol.dli_sname == nullptr) return false;
    const std::string_view full = symbol.dli_sname;
    const std::string wanted(full.substr(0, full.find_last_not_of('_') + 1));
    for (const char* name = profiling_names; *name != '\0'; name += std::strlen(name) + 1) {
        if (strcasecmp(name + 1, wanted.c_str()) == 0) return true;
    }
    return false;
}

}  // namespace

Caller caller_at(uintptr_t address) {
    const LoadedModule module = module_at(address);
    if (module.holds(real_functions)) return Caller::mpi;
    if (module.holds(real_functions[raw(Function::MPI_Init)]) || module.is_named({"libopen-pal.", "libopen-rte."})) {
        return follows_call_by_name(address, module) ? Caller::mpi : Caller::program;
    }
    // Open MPI's components call each other through pointers, and run no callbacks of the program.
    if (module.is_named({"mca_", "libmca_"})) return Caller::mpi;
    const bool is_binding = module.is_named({"libmpifort", "libmpichfort", "libmpi_mpifh", "libmpi_usempi",
                                             "libmpi_cxx", "libmpicxx", "libmpichcxx", "libcommtrail-annotate"});
    return is_binding || is_in_function_named_like_mpi(address) ? Caller::layer : Caller::program;
}

std::pair<Module, uint64_t> locate(uintptr_t address) {
    // Reading the process's maps takes a good part of a millisecond, and the program is where most calls are.
    static const auto* const program = new std::string(mapped_file(getauxval(AT_PHDR)));
    const LoadedModule module = module_at(address);
    const bool is_program = module.name.empty() && !module.segments.empty();
    const std::string path = module.name.starts_with('/') ? module.name : is_program ? *program : mapped_file(address);
    return {{path, module.build_id()}, address - module.bias};
}

}  // namespace commtrail
