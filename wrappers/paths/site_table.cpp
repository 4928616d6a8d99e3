#include "wrappers/paths/site_table.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "wrappers/runtime/hashing.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

/// A program that recurses through a tree has paths without end. Beyond this, a new path keeps its last frame alone.
constexpr size_t most_sites = 200'000;

struct Key {
    uint64_t offset;
    ModuleId module;
    SiteId caller;

    bool operator==(const Key&) const = default;
};

struct Hash {
    size_t operator()(const Key& key) const { return KeyHash()(key.offset + (uint64_t{raw(key.caller)} << 24)); }
};

struct Sites {
    std::mutex mutex;
    tsl::robin_map<Key, SiteId, Hash> ids;
};

Sites& sites() {
    static auto* const instance = new Sites;
    return *instance;
}

/// `site_of` makes a Site of each frame.
SiteId intern(const auto& path, SiteId caller, auto&& site_of) {
    auto& [mutex, ids] = sites();
    for (size_t depth = path.size(); depth-- > 0;) {
        Site site = site_of(path[depth]);
        site.caller = caller;
        const std::lock_guard lock(mutex);
        if (ids.size() >= most_sites && !ids.contains({site.offset, site.module, caller})) {
            caller = site.caller = SiteId::none;
            if (depth > 0) continue;
        }
        const auto [row, is_new] = ids.try_emplace({site.offset, site.module, caller}, SiteId(ids.size()));
        if (is_new) recorder().define(journal::Defines::site, row->second, site);
        caller = row->second;
    }
    return caller;
}

}  // namespace

SiteId define_path(std::span<const CodeAddress> path, SiteId caller) {
    return intern(path, caller, [](const CodeAddress& frame) {
        CodeModule* module = frame.module.get();
        if (module == nullptr) return Site{ModuleId::none, frame.address};
        if (module->id == ModuleId::none) module->id = recorder().module(module->identity());
        return Site{module->id, frame.address - module->bias};
    });
}

SiteId define_path(std::span<const Site> path) {
    return intern(path, SiteId::none, [](Site site) {
        // Sites are merged by their offsets, so this one stands for the text.
        const std::string text = fmt::format("{}\n{}\n{}", site.function, site.file, site.line);
        site.offset = XXH3_64bits(text.data(), text.size());
        return site;
    });
}

}  // namespace commtrail
