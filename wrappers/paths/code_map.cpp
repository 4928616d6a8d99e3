#include "wrappers/paths/code_map.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "output/merge/symbols.hpp"
#include "wrappers/paths/raw_file.hpp"

namespace commtrail {
namespace {

struct Registry {
    std::recursive_mutex mutex;
    std::vector<std::shared_ptr<CodeModule>> modules;
    std::pair<uint64_t, uint64_t> loads_and_unloads{};
};

Registry& registry() {
    static auto* const instance = [] {
        // A child would inherit the loader's lock from a thread that is listing the modules.
        pthread_atfork([] { registry().mutex.lock(); }, [] { registry().mutex.unlock(); },
                       [] { new (&registry().mutex) std::recursive_mutex; });
        elf_version(EV_CURRENT);
        return new Registry;
    }();
    return *instance;
}

AddressRange range_of(const LoadedModule& module) {
    AddressRange range{UINTPTR_MAX, 0};
    for (const ElfW(Phdr) & segment : module.segments) {
        if (segment.p_type != PT_LOAD) continue;
        range.begin = std::min(range.begin, module.bias + segment.p_vaddr);
        range.end = std::max(range.end, module.bias + segment.p_vaddr + segment.p_memsz);
    }
    return range;
}

/// The loader has no name for the program, and a relative one for a plugin that was opened by one.
std::string mapped_file(uintptr_t address) {
    std::istringstream maps(RawFile("/proc/self/maps").contents());
    for (std::string line; std::getline(maps, line);) {
        char* dash = nullptr;
        const uintptr_t start = std::strtoull(line.c_str(), &dash, 16);
        if (address < start || address >= std::strtoull(dash + 1, nullptr, 16)) continue;
        return line.substr(std::min(line.find('/'), line.size()));
    }
    return {};
}

std::string build_id_of(Elf* elf) {
    const void* bits = nullptr;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &bits);
    return size > 0 ? std::string(static_cast<const char*>(bits), static_cast<size_t>(size)) : "";
}

bool begins_after(uintptr_t address, const std::shared_ptr<CodeModule>& module) {
    return address < module->range.begin;
}

/// Keeps the modules that are still there, with what is known of them.
void refresh(Registry& all) {
    struct Listing {
        Registry& all;
        std::vector<std::shared_ptr<CodeModule>> found{};
    } listing{all};
    const auto visit = [](dl_phdr_info* info, size_t, void* data) {
        auto& [known, found] = *static_cast<Listing*>(data);
        const std::pair<uint64_t, uint64_t> counts{info->dlpi_adds, info->dlpi_subs};
        if (std::exchange(known.loads_and_unloads, counts) == counts && found.empty()) return 1;

        const LoadedModule loaded{info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}};
        const auto same = std::find_if(known.modules.begin(), known.modules.end(),
                                       [&](const auto& module) { return module->is_same_as(loaded); });
        found.push_back(same != known.modules.end() ? *same : std::make_shared<CodeModule>(loaded));
        return 0;
    };
    if (dl_iterate_phdr(visit, &listing) != 0) return;
    all.modules = std::move(listing.found);
    std::sort(all.modules.begin(), all.modules.end(),
              [](const auto& a, const auto& b) { return a->range.begin < b->range.begin; });
}

}  // namespace

CodeModule::CodeModule(const LoadedModule& loaded)
    : name(loaded.name),
      bias(loaded.bias),
      range(range_of(loaded)),
      is_tracer(loaded.holds(reinterpret_cast<const void*>(registry)) || loaded.is_named({"libcommtrail.so"})),
      is_libc(loaded.is_named({"libc.so", "libc-2", "libpthread"})),
      loaded_build_id_(loaded.build_id()) {}

CodeModule::~CodeModule() {
    if (frame_information_ != nullptr) dwarf_cfi_end(frame_information_);
    elf_end(elf_);
    if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

bool CodeModule::is_same_as(const LoadedModule& loaded) const {
    return loaded.bias == bias && loaded.name == name && range_of(loaded).end == range.end &&
           loaded.build_id() == loaded_build_id_;
}

void CodeModule::map_file(const std::string& path) {
    const RawFile file(path);
    struct stat facts {};
    if (syscall(SYS_fstat, file.descriptor(), &facts) != 0) return;
    const long address = syscall(SYS_mmap, nullptr, facts.st_size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
    if (address == -1) return;
    mapping_ = {reinterpret_cast<char*>(address), static_cast<size_t>(facts.st_size)};
    elf_ = elf_memory(mapping_.data(), mapping_.size());
    if (loaded_build_id_.empty()) identity_.build_id = substitute_build_id(facts);
}

void CodeModule::open() {
    const std::lock_guard lock(registry().mutex);
    if (std::exchange(is_open_, true)) return;
    identity_ = {name, loaded_build_id_.empty() ? substitute_build_id({}) : loaded_build_id_};

    if (range.begin == getauxval(AT_SYSINFO_EHDR)) {
        // The kernel's module has no file, and is loaded whole. It ends with its section headers.
        auto* header = reinterpret_cast<ElfW(Ehdr)*>(range.begin);
        elf_ = elf_memory(reinterpret_cast<char*>(header), header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)));
    } else {
        constexpr std::string_view deleted = " (deleted)";
        std::string& path = identity_.path;
        // Reading the maps takes a good part of a millisecond. Without a build id, only they show a replaced file.
        if (!name.starts_with('/') || loaded_build_id_.empty()) path = mapped_file(range.begin);
        const bool is_replaced = path.ends_with(deleted);
        if (is_replaced) path.resize(path.size() - deleted.size());
        if (!is_replaced || name.empty()) map_file(is_replaced ? "/proc/self/exe" : path);
    }
    if (elf_ != nullptr && build_id_of(elf_) != loaded_build_id_) elf_end(std::exchange(elf_, nullptr));
    if (elf_ != nullptr) frame_information_ = dwarf_getcfi_elf(elf_);
}

const Module& CodeModule::identity() {
    open();
    return identity_;
}

std::span<const char> CodeModule::image() {
    open();
    return elf_ != nullptr ? mapping_ : std::span<char>();
}

FrameRule CodeModule::rule_at(uintptr_t address) {
    if (const auto known = rules_.find(address); known != rules_.end()) return known->second;
    open();
    return rules_[address] = FrameRule::at(frame_information_, address - bias);
}

AddressRange CodeModule::function_at(uintptr_t address) {
    // The index of the call frame information has a sorted row for each function. Linkers write it in one encoding.
    struct Index {
        std::array<uint8_t, 4> encodings;
        int32_t information;
        uint32_t rows;
    };
    struct Row {
        int32_t start;
        int32_t information;
    };
    constexpr std::array<uint8_t, 4> usual{1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const std::span<const char> file = image();
    GElf_Phdr segment{};
    for (int number = 0; segment.p_type != PT_GNU_EH_FRAME; ++number) {
        if (file.empty() || gelf_getphdr(elf_, number, &segment) == nullptr) return {};
    }
    const auto* index = reinterpret_cast<const Index*>(&file[segment.p_offset]);
    if (index->encodings != usual) return {};

    const std::span rows(reinterpret_cast<const Row*>(index + 1), index->rows);
    const auto start_of = [&](const Row& row) { return bias + segment.p_vaddr + static_cast<uintptr_t>(row.start); };
    const auto next =
        std::partition_point(rows.begin(), rows.end(), [&](auto row) { return start_of(row) <= address; });
    if (next == rows.begin()) return {};
    return {start_of(*(next - 1)), next != rows.end() ? start_of(*next) : range.end};
}

CodeMap::CodeMap() : lock_(registry().mutex), modules_(&registry().modules) { refresh(registry()); }

CodeAddress CodeMap::locate(uintptr_t address) const {
    const auto after = std::upper_bound(modules_->begin(), modules_->end(), address - 1, begins_after);
    const bool is_in_module = after != modules_->begin() && (*(after - 1))->range.holds(address - 1);
    return {is_in_module ? *(after - 1) : nullptr, address};
}

}  // namespace commtrail
