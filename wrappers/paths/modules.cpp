#include "wrappers/paths/modules.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>

#include "wrappers/paths/loaded_module.hpp"
#include "wrappers/preload/dynamic_section.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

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

/// `MPI_Send` or `mpi_send_`.
bool is_named_like_mpi(const char* symbol) {
    if (strncasecmp(symbol, "mpi", 3) != 0) return false;
    const std::string wanted(symbol, std::string_view(symbol).find_last_not_of('_') + 1);
    for (const char* name = profiling_names; *name != '\0'; name += std::strlen(name) + 1) {
        if (strcasecmp(name + 1, wanted.c_str()) == 0) return true;
    }
    return false;
}

/// Another tool's function has to be a dynamic symbol in order to get the program's calls. dladdr would search all
/// symbols for each address, and wait for a thread that is inside dlopen.
bool is_in_function_of_a_tool(uintptr_t address, const LoadedModule& module) {
    struct Known {
        std::mutex mutex;
        /// By the count of unloaded modules, and the module.
        std::map<std::pair<uint64_t, const void*>, std::vector<ElfW(Sym)>> functions;
    };
    static auto* const known = new Known;
    const std::lock_guard lock(known->mutex);
    const uint64_t unloads = tracer().unloads;
    known->functions.erase(known->functions.begin(), known->functions.lower_bound({unloads, nullptr}));
    const auto [functions, is_new] = known->functions.try_emplace({unloads, module.segments.data()});
    const DynamicSection dynamic(module.bias, module.segments);
    const char* names = dynamic.names();
    for (const ElfW(Sym) & symbol : is_new ? dynamic.symbols() : std::span<const ElfW(Sym)>()) {
        if (symbol.st_shndx != SHN_UNDEF && is_named_like_mpi(names + symbol.st_name))
            functions->second.push_back(symbol);
    }
    return std::any_of(functions->second.begin(), functions->second.end(), [&](const ElfW(Sym) & function) {
        return address - 1 - module.bias - function.st_value < function.st_size;
    });
}

}  // namespace

Caller caller_at(uintptr_t address) {
    const LoadedModule module = LoadedModule::at(address);
    if (module.holds(real_functions)) return Caller::mpi;
    if (module.holds(real_functions[raw(Function::MPI_Init)]) || module.is_named({"libopen-pal.", "libopen-rte."})) {
        return follows_call_by_name(address, module) ? Caller::mpi : Caller::program;
    }
    // Open MPI's components call each other through pointers, and run no callbacks of the program.
    if (module.is_named({"mca_", "libmca_"})) return Caller::mpi;
    const bool is_binding = module.is_named({"libmpifort", "libmpichfort", "libmpi_mpifh", "libmpi_usempi",
                                             "libmpi_cxx", "libmpicxx", "libmpichcxx", "libcommtrail-annotate"});
    return is_binding || is_in_function_of_a_tool(address, module) ? Caller::layer : Caller::program;
}

}  // namespace commtrail
