// Finds modules and functions in the process.
#pragma once

#include <link.h>

#include <cstdint>

namespace commtrail {

/// The address that the preload is loaded at.
uintptr_t own_bias();
/// The address that the module which holds `address` is loaded at, or null.
void* module_of(const void* address);
/// The definition that the preload hides. It also finds what an interpreter or a plugin has opened with RTLD_LOCAL.
void* find_anywhere(const char* name);

/// Judges by the name of the file alone.
bool may_be_mpi(const dl_phdr_info& module);
bool is_an_mpi_name(const char* name);

/// The loader holds a lock meanwhile, so `visit` must not call dlopen or dlsym.
template <typename Visit>
void for_each_module(Visit visit) {
    const auto call = [](dl_phdr_info* module, size_t, void* data) {
        (*static_cast<Visit*>(data))(*module);
        return 0;
    };
    dl_iterate_phdr(call, &visit);
}

/// The same without the lock.
void for_each_module_unlocked(auto visit) {
    for (size_t wanted = 0;; ++wanted) {
        dl_phdr_info found{};
        size_t count = 0;
        for_each_module([&](const dl_phdr_info& module) {
            if (count++ == wanted) found = module;
        });
        if (wanted >= count) return;
        visit(found);
    }
}

}  // namespace commtrail
