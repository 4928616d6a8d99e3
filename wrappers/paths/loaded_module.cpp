#include "wrappers/paths/loaded_module.hpp"

#include <algorithm>

namespace commtrail {

LoadedModule LoadedModule::at(uintptr_t address) {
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

bool LoadedModule::holds(uintptr_t address) const {
    return std::any_of(segments.begin(), segments.end(), [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD && address - bias - segment.p_vaddr < segment.p_memsz;
    });
}

bool LoadedModule::is_named(std::initializer_list<std::string_view> prefixes) const {
    const std::string_view file = std::string_view(name).substr(name.rfind('/') + 1);
    return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return file.starts_with(prefix); });
}

std::string LoadedModule::build_id() const {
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

}  // namespace commtrail
