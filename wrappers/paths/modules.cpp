#include "wrappers/paths/modules.hpp"

#include <strings.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "wrappers/paths/loaded_module.hpp"
#include "wrappers/preload/dynamic_section.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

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

struct Located {
    std::mutex mutex;
    std::map<uintptr_t, uintptr_t> address_by_bias;
};

Located& located() {
    static auto* const instance = new Located;
    return *instance;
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

std::pair<Module, uint64_t> locate(uintptr_t address) {
    // Reading the process's maps takes a good part of a millisecond, and the program is where most calls are.
    static const auto* const program = new std::string(mapped_file(getauxval(AT_PHDR)));
    const LoadedModule module = LoadedModule::at(address);
    const bool is_program = module.name.empty() && !module.segments.empty();
    const std::string path = module.name.starts_with('/') ? module.name : is_program ? *program : mapped_file(address);
    std::pair<Module, uint64_t> found{{path, module.build_id()}, address - module.bias};
    const std::lock_guard lock(located().mutex);
    if (!module.name.empty()) located().address_by_bias[module.bias] = address;
    return found;
}

bool has_lost_a_located_module() {
    const std::lock_guard lock(located().mutex);
    const auto& addresses = located().address_by_bias;
    return std::any_of(addresses.begin(), addresses.end(),
                       [](const auto& row) { return LoadedModule::at(row.second).segments.empty(); });
}

}  // namespace commtrail
