// Calls to MPI that no tracer sees. A preloaded one stands in front of the PMPI names too.
#pragma once

#include <dlfcn.h>

#include "output/base/error.hpp"

namespace commtrail {

/// The MPI library's own definition of `name`.
inline void* library_symbol(const char* name) {
    static void* const library = dlopen(COMMTRAIL_MPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    void* const symbol = library != nullptr ? dlsym(library, name) : nullptr;
    if (symbol == nullptr) throw Error("{} has no {}", COMMTRAIL_MPI_SONAME, name);
    return symbol;
}

}  // namespace commtrail

#define COMMTRAIL_UNTRACED(function)                                                                                 \
    ([] {                                                                                                            \
        static const auto found = reinterpret_cast<decltype(&(function))>(commtrail::library_symbol("P" #function)); \
        return found;                                                                                                \
    }())
