// Calls to MPI that no tracer sees. A preloaded one stands in front of the PMPI names too.
#pragma once

#include <dlfcn.h>

#include "output/base/error.hpp"

namespace commtrail {

/// The MPI library's own definition of `name`.
inline void* library_symbol(const char* name) {
    // Commtrail's preload, if it is there, knows which definitions it hides.
    static const auto behind_preload =
        reinterpret_cast<void* (*)(const char*)>(dlsym(RTLD_DEFAULT, "commtrail_untraced"));
    void* const symbol = behind_preload != nullptr ? behind_preload(name) : dlsym(RTLD_DEFAULT, name);
    if (symbol == nullptr) throw Error("the MPI library has no {}", name);
    return symbol;
}

}  // namespace commtrail

#define COMMTRAIL_UNTRACED(function)                                                                                 \
    ([] {                                                                                                            \
        static const auto found = reinterpret_cast<decltype(&(function))>(commtrail::library_symbol("P" #function)); \
        return found;                                                                                                \
    }())
