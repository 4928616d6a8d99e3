#include "wrappers/preload/lookup.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <iterator>

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name for where this library begins.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start;

namespace commtrail {

uintptr_t own_bias() { return reinterpret_cast<uintptr_t>(&__ehdr_start); }

void* module_of(const void* address) {
    Dl_info found;
    return dladdr(address, &found) != 0 ? found.dli_fbase : nullptr;
}

void* find_anywhere(const char* name) {
    if (void* global = dlsym(RTLD_NEXT, name)) return global;
    const char* paths[64];
    size_t count = 0;
    for_each_module([&](const dl_phdr_info& module) {
        if (count < std::size(paths) && may_be_mpi(module)) paths[count++] = module.dlpi_name;
    });
    for (size_t i = 0; i < count; ++i) {
        void* handle = dlopen(paths[i], RTLD_LAZY | RTLD_NOLOAD);
        void* found = handle != nullptr ? dlsym(handle, name) : nullptr;
        if (found != nullptr && module_of(found) != &__ehdr_start) return found;
    }
    return nullptr;
}

bool may_be_mpi(const dl_phdr_info& module) {
    const char* file = std::strrchr(module.dlpi_name, '/');
    return file != nullptr && std::strstr(file, "mpi") != nullptr;
}

bool is_an_mpi_name(const char* name) { return std::strncmp(name + (name[0] == 'P' ? 1 : 0), "MPI", 3) == 0; }

}  // namespace commtrail
