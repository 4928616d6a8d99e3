#include "output/merge/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>

namespace commtrail {
namespace {

struct Free {
    void operator()(void* memory) const { std::free(memory); }
};

std::string demangled(const char* name) {
    if (name == nullptr) return {};
    if (!std::string_view(name).starts_with("_Z")) return name;
    const std::unique_ptr<char, Free> plain(abi::__cxa_demangle(name, nullptr, nullptr, nullptr));
    return plain ? plain.get() : name;
}

/// Stands in for libdw's standard search, which would go on to ask a debuginfod server.
int find_local_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* file,
                          const char* link, GElf_Word crc, char** found) {
    int descriptor = dwfl_build_id_find_debuginfo(module, data, name, base, file, link, crc, found);
    if (file == nullptr || link == nullptr) return descriptor;
    const std::filesystem::path folder = std::filesystem::path(file).parent_path();
    for (const auto& place : {folder, folder / ".debug", "/usr/lib/debug" / folder.relative_path()}) {
        if (descriptor < 0 && place / link != file) descriptor = open((place / link).c_str(), O_RDONLY | O_CLOEXEC);
    }
    return descriptor;
}

const char* text_of(Dwarf_Die* die, unsigned attribute) {
    Dwarf_Attribute storage;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &storage));
}

Dwarf_Word number_of(Dwarf_Die* die, unsigned attribute) {
    Dwarf_Attribute storage;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, attribute, &storage), &number);
    return number;
}

class DebugInformation {
public:
    explicit DebugInformation(const Module& module) : session_(dwfl_begin(&callbacks), dwfl_end) {
        std::error_code unreadable;
        if (!std::filesystem::is_regular_file(module.path, unreadable)) return;
        module_ = dwfl_report_elf(session_.get(), "", module.path.c_str(), -1, 0, true);
        dwfl_report_end(session_.get(), nullptr, nullptr);
        const unsigned char* bits = nullptr;
        GElf_Addr address = 0;
        const int size = module_ != nullptr ? dwfl_module_build_id(module_, &bits, &address) : 0;
        if (module.build_id != std::string(bits, bits + std::max(size, 0))) module_ = nullptr;
    }

    void describe(Site& site) {
        if (module_ == nullptr) return;
        const Dwarf_Addr call = site.offset - 1;  // The return address may belong to the next line.
        Dwarf_Addr bias = 0;
        if (Dwarf_Die* unit = unit_of(call, bias)) {
            describe_line(unit, call - bias, site);
            describe_function(unit, call - bias, site);
            const char* folder = text_of(unit, DW_AT_comp_dir);
            if (site.line != 0 && folder != nullptr)
                site.file = (std::filesystem::path(folder) / site.file).lexically_normal();
        }
    }

    /// Names the functions that have no debug information. libdw's own search would read all symbols for each site.
    void name_functions(std::map<uint64_t, Site>& by_offset) {
        const auto lacks_name = [](const auto& row) { return row.second.function.empty(); };
        if (module_ == nullptr || std::none_of(by_offset.begin(), by_offset.end(), lacks_name)) return;
        // Backwards, since a global name comes after the local ones of the same function.
        for (int index = dwfl_module_getsymtab(module_); index-- > 1;) {
            GElf_Sym symbol{};
            GElf_Addr start = 0;
            const char* name = dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
            if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
            for (auto row = by_offset.upper_bound(start);
                 row != by_offset.end() && row->first - start <= symbol.st_size; ++row) {
                if (lacks_name(*row)) row->second.function = demangled(name);
            }
        }
    }

private:
    /// Clang writes no address index, so the units may have to be listed.
    Dwarf_Die* unit_of(Dwarf_Addr address, Dwarf_Addr& bias) {
        Dwarf_Die* unit = dwfl_module_addrdie(module_, address, &bias);
        if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) return unit;
        if (!units_by_end_) list_units();
        const auto found = units_by_end_->upper_bound(address - bias_);
        bias = bias_;
        return found != units_by_end_->end() && dwarf_haspc(found->second, address - bias) == 1 ? found->second
                                                                                                : nullptr;
    }

    void list_units() {
        units_by_end_.emplace();
        for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias_)) != nullptr;) {
            Dwarf_Addr base = 0;
            Dwarf_Addr start = 0;
            Dwarf_Addr end = 0;
            for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;) {
                if (start != 0 && start < end)
                    units_by_end_->emplace(end, unit);  // Code that the linker dropped is at 0.
            }
        }
    }

    static void describe_line(Dwarf_Die* unit, Dwarf_Addr address, Site& site) {
        Dwarf_Line* line = dwarf_getsrc_die(unit, address);
        const char* file = dwarf_linesrc(line, nullptr, nullptr);
        int number = 0;
        if (file == nullptr || dwarf_lineno(line, &number) != 0) return;
        site.file = file;
        site.line = static_cast<uint32_t>(number);
    }

    /// The innermost function, inlined or not. The annotation header's own functions give way to their callers.
    static void describe_function(Dwarf_Die* unit, Dwarf_Addr address, Site& site) {
        Dwarf_Die* found = nullptr;
        if (dwarf_getscopes(unit, address, &found) <= 0) return;
        const std::unique_ptr<Dwarf_Die[], Free> innermost(found);
        const int count = dwarf_getscopes_die(&innermost[0], &found);
        const std::unique_ptr<Dwarf_Die[], Free> scopes(count > 0 ? found : nullptr);
        for (int i = 0; i < count; ++i) {
            Dwarf_Die* scope = &scopes[i];
            const bool inlined = dwarf_tag(scope) == DW_TAG_inlined_subroutine;
            if (!inlined && dwarf_tag(scope) != DW_TAG_subprogram) continue;
            Dwarf_Files* files = nullptr;
            if (inlined && site.file.ends_with("commtrail/annotate.h") &&
                dwarf_getsrcfiles(unit, &files, nullptr) == 0) {
                const char* file = dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr);
                site.file = file != nullptr ? file : "";
                site.line = static_cast<uint32_t>(number_of(scope, DW_AT_call_line));
                continue;
            }
            const char* linked = text_of(scope, DW_AT_linkage_name);
            site.function = demangled(
                linked != nullptr && linked[0] == '_' && linked[1] == 'Z' ? linked : text_of(scope, DW_AT_name));
            return;
        }
    }

    static constexpr Dwfl_Callbacks callbacks{nullptr, find_local_debug_file, dwfl_offline_section_address, nullptr};
    std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
    Dwfl_Module* module_ = nullptr;
    std::optional<std::map<Dwarf_Addr, Dwarf_Die*>> units_by_end_;
    Dwarf_Addr bias_ = 0;
};

}  // namespace

void resolve_sites(Definitions& definitions) {
    // With call paths, one address stands in many sites.
    std::map<ModuleId, std::map<uint64_t, Site>> addresses;
    for (const Site& site : definitions.sites) {
        if (site.file.empty()) addresses[site.module][site.offset] = {site.module, site.offset};
    }
    for (auto& [id, by_offset] : addresses) {
        const Module module = definitions.modules.contains(id) ? definitions.modules[id] : Module{};
        DebugInformation information(module);
        for (auto& [offset, found] : by_offset) {
            information.describe(found);
            if (found.line == 0) found.file = fmt::format("{}+{:#x}", module.path, offset);
        }
        information.name_functions(by_offset);
    }
    for (Site& site : definitions.sites) {
        if (!site.file.empty()) continue;
        const SiteId caller = site.caller;
        site = addresses[site.module][site.offset];
        site.caller = caller;
    }
}

}  // namespace commtrail
