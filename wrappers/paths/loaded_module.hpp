// An executable or shared library, as the loader has mapped it.
#pragma once

#include <link.h>

#include <span>
#include <string>

namespace commtrail {

struct LoadedModule {
    /// Without segments for generated code.
    static LoadedModule at(uintptr_t address);

    bool holds(uintptr_t address) const;
    bool holds(const void* address) const { return holds(reinterpret_cast<uintptr_t>(address)); }
    bool is_named(std::initializer_list<std::string_view> prefixes) const;
    std::string build_id() const;

    std::string name;  ///< Empty for the program itself.
    uintptr_t bias = 0;
    std::span<const ElfW(Phdr)> segments;
};

}  // namespace commtrail
