#include "output/merge/symbols.hpp"

#include <fmt/format.h>

#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "output/merge/debug_information.hpp"

namespace commtrail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view substitute_prefix = "size and date: ";

bool is_same_build(const Module& module, const DebugInformation& file) {
    if (!module.build_id.starts_with(substitute_prefix)) return file.is_open() && file.build_id() == module.build_id;
    struct stat facts {};
    return stat(module.path.c_str(), &facts) == 0 && substitute_build_id(facts) == module.build_id;
}

/// False if no file has the module as it ran.
bool describe(const Module& module, const fs::path& kept, FramesByOffset& frames) {
    DebugInformation file(kept_copy(kept, module));
    if (!file.is_open()) {
        file = DebugInformation(module.path);
        if (!is_same_build(module, file)) return false;
    }
    // Nearly every run has samples in glibc. Its lines tell users nothing, and take a tenth of a second to unpack.
    const std::string name = fs::path(module.path).filename();
    const bool is_of_glibc = name.starts_with("libc.so") || name.starts_with("libm.so") || name.starts_with("ld-linux");
    is_of_glibc ? file.name_from_symbols(frames) : file.describe(frames);
    return true;
}

std::map<ModuleId, FramesByOffset> look_up(Definitions& definitions, const fs::path& kept) {
    // With call paths, one address stands in many sites.
    std::map<ModuleId, FramesByOffset> addresses;
    for (const Site& site : definitions.sites) {
        if (site.file.empty()) addresses[site.module][site.offset];
    }
    for (auto& [id, by_offset] : addresses) {
        const Module module = definitions.modules.contains(id) ? definitions.modules[id] : Module{};
        std::error_code unknown;
        if (!describe(module, kept, by_offset) && module.path.starts_with('/')) {
            definitions.gaps.push_back(
                {.sentence = fmt::format(
                     "{} {}, so its call sites are offsets", module.path,
                     fs::exists(module.path, unknown) ? "is no longer the file that ran" : "is not there to be read")});
        }
        for (auto& [offset, frames] : by_offset) {
            if (frames.empty()) frames.emplace_back();
            for (Site& frame : frames) {
                frame.module = id;
                frame.offset = offset;
                if (frame.line == 0) frame.file = fmt::format("{}+{:#x}", module.path, offset);
            }
        }
    }
    return addresses;
}

}  // namespace

void RenumberedSites::renumber(IdMap& ids) const {
    for (SiteId& id : std::get<IdMap::Of<SiteId>>(ids.tables)) id = new_ids.contains(id) ? new_ids[id] : SiteId::none;
}

RenumberedSites resolve_sites(Definitions& definitions, const fs::path& kept) {
    RenumberedSites resolved;
    std::map<ModuleId, FramesByOffset> addresses = look_up(definitions, kept);
    const auto renumber = [&](SiteId id) { return id == SiteId::none ? id : resolved.new_ids[id]; };

    std::map<std::tuple<SiteId, uint32_t, std::string_view, std::string_view>, SiteId> known;
    const Table<SiteId, Site> recorded = std::exchange(definitions.sites, {});
    for (const Site& site : recorded) {
        SiteId caller = renumber(site.caller);
        std::span<const Site> frames(&site, 1);
        if (site.file.empty()) frames = addresses[site.module][site.offset];
        for (const Site& frame : frames) {
            const auto [row, is_new] = known.try_emplace({caller, frame.line, frame.function, frame.file});
            if (is_new) definitions.sites[row->second = definitions.sites.add(frame)].caller = caller;
            caller = row->second;
        }
        resolved.new_ids.add(caller);
    }

    for (Communicator& comm : definitions.comms) comm.site = renumber(comm.site);
    for (Window& window : definitions.windows) window.site = renumber(window.site);
    for (const auto& [region, site] : std::exchange(definitions.vocabulary.calls, {}))
        definitions.vocabulary.calls.emplace(region, renumber(site));
    return resolved;
}

fs::path kept_copy(const fs::path& kept, const Module& module) {
    return kept / Uuid::of_text(module.path + module.build_id).text();
}

std::string substitute_build_id(const struct stat& file) {
    return fmt::format("{}{} {}.{}", substitute_prefix, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

}  // namespace commtrail
