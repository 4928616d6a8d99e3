#include "output/merge/debug_information.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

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

constexpr Dwfl_Callbacks callbacks{nullptr, find_local_debug_file, dwfl_offline_section_address, nullptr};

/// The rows whose call instruction lies in `[start, end)`. A return address itself may belong to the next function.
template <typename Visit>
void for_each_call_in(FramesByOffset& frames, uint64_t start, uint64_t end, Visit&& visit) {
    for (auto row = frames.upper_bound(start); row != frames.end() && row->first <= end; ++row) visit(*row);
}

/// Looks all addresses up in one pass over a compilation unit. libdw's own search would make a pass for each.
class Unit {
public:
    Unit(Dwarf_Die* unit, Dwarf_Addr bias, FramesByOffset& frames) : unit_(unit), bias_(bias), frames_(frames) {}

    void describe() {
        if (!for_each_call(unit_, [](auto&) {})) return;
        dwarf_getsrcfiles(unit_, &files_, nullptr);
        find_functions(unit_);
        for_each_call(unit_, [&](auto& row) { set_line(row.first, row.second); });
    }

private:
    /// False if there is no call in the code of `scope`.
    template <typename Visit>
    bool for_each_call(Dwarf_Die* scope, Visit&& visit) {
        bool has_calls = false;
        Dwarf_Addr base = 0;
        Dwarf_Addr start = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(scope, next, &base, &start, &end)) > 0;) {
            if (start == 0) continue;  // Code that the linker dropped.
            for_each_call_in(frames_, start + bias_, end + bias_, [&](auto& row) {
                has_calls = true;
                visit(row);
            });
        }
        return has_calls;
    }

    void find_functions(Dwarf_Die* parent) {
        Dwarf_Die scope;
        for (int last = dwarf_child(parent, &scope); last == 0; last = dwarf_siblingof(&scope, &scope)) {
            const int tag = dwarf_tag(&scope);
            const auto add_function = [&](auto& row) { row.second = {Site{.function = name_of(&scope)}}; };
            const auto add_inlined = [&](auto& row) {
                if (row.second.empty()) return;
                set_place(row.second.back(),
                          dwarf_filesrc(files_, number_of(&scope, DW_AT_call_file), nullptr, nullptr),
                          number_of(&scope, DW_AT_call_line));
                row.second.push_back({.function = name_of(&scope)});
            };
            if (tag == DW_TAG_subprogram) for_each_call(&scope, add_function);
            // Other scopes may hold functions whose code is elsewhere: lambdas, parallel regions, Fortran's own.
            if (tag != DW_TAG_inlined_subroutine || for_each_call(&scope, add_inlined)) find_functions(&scope);
        }
    }

    static std::string name_of(Dwarf_Die* function) {
        const char* linked = text_of(function, DW_AT_linkage_name);
        const bool is_of_cxx = linked != nullptr && std::string_view(linked).starts_with("_Z");
        return demangled(is_of_cxx ? linked : text_of(function, DW_AT_name));
    }

    void set_place(Site& frame, const char* file, uint64_t line) const {
        if (file == nullptr) return;
        const char* folder = text_of(unit_, DW_AT_comp_dir);
        frame.file = (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
        frame.line = static_cast<uint32_t>(line);
    }

    void set_line(uint64_t offset, std::vector<Site>& frames) const {
        Dwarf_Line* line = dwarf_getsrc_die(unit_, offset - 1 - bias_);
        int number = 0;
        if (frames.empty()) frames.emplace_back();
        if (dwarf_lineno(line, &number) == 0)
            set_place(frames.back(), dwarf_linesrc(line, nullptr, nullptr), static_cast<uint64_t>(number));
        // The annotation header's own functions give way to their callers.
        while (frames.size() > 1 && frames.back().file.ends_with("commtrail/annotate.h")) frames.pop_back();
    }

    Dwarf_Die* unit_;
    Dwarf_Addr bias_;
    FramesByOffset& frames_;
    Dwarf_Files* files_ = nullptr;
};

}  // namespace

DebugInformation::DebugInformation(const std::filesystem::path& file) : session_(dwfl_begin(&callbacks), dwfl_end) {
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(file, unreadable)) return;
    module_ = dwfl_report_elf(session_.get(), "", file.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
}

std::string DebugInformation::build_id() const {
    const unsigned char* bits = nullptr;
    GElf_Addr address = 0;
    const int size = dwfl_module_build_id(module_, &bits, &address);
    return {bits, bits + std::max(size, 0)};
}

void DebugInformation::describe(FramesByOffset& frames) {
    Dwarf_Addr bias = 0;
    // Clang writes no index of addresses, so all units are asked.
    for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;)
        Unit(unit, bias, frames).describe();
    name_from_symbols(frames);
}

/// libdw's own search would read all symbols for each address.
void DebugInformation::name_from_symbols(FramesByOffset& frames) {
    const auto lacks_name = [](const auto& row) { return row.second.empty() || row.second.front().function.empty(); };
    if (std::none_of(frames.begin(), frames.end(), lacks_name)) return;
    // Backwards, since a global name comes after the local ones of the same function.
    for (int index = dwfl_module_getsymtab(module_); index-- > 1;) {
        GElf_Sym symbol{};
        GElf_Addr start = 0;
        const char* name = dwfl_module_getsym_info(module_, index, &symbol, &start, nullptr, nullptr, nullptr);
        if (name == nullptr || GELF_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
        for_each_call_in(frames, start, start + symbol.st_size, [&](auto& row) {
            if (!lacks_name(row)) return;
            if (row.second.empty()) row.second.emplace_back();
            row.second.front().function = demangled(name);
        });
    }
}

}  // namespace commtrail
