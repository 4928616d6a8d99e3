#include "tools/report/page_data/names.hpp"

#include "output/model/definition_labels.hpp"

namespace commtrail::page {

Names::Names(const Definitions& definitions, Pack& pack) : definitions_(definitions), pack_(pack) {
    pack.json["names"] = Json::array();
}

uint32_t Names::of(std::string_view text) {
    const auto [known, is_new] = names_.try_emplace(shortened(text), static_cast<uint32_t>(names_.size()));
    if (is_new) pack_.json["names"].push_back(known->first);
    return known->second;
}

int32_t Names::path(SiteId site) {
    std::vector<SiteId> fresh;
    for (; definitions_.sites.contains(site) && !paths_.contains(site); site = definitions_.sites[site].caller)
        fresh.push_back(site);
    int32_t frame = definitions_.sites.contains(site) ? paths_[site] : -1;
    for (auto inner = fresh.rbegin(); inner != fresh.rend(); ++inner) {
        const uint32_t name = of(site_label(definitions_, *inner));
        const auto [known, is_new] =
            frames_.try_emplace({name, static_cast<uint32_t>(frame)}, static_cast<int32_t>(frames_.size()));
        if (is_new) {
            pack_.column("frames.name").add_next(name);
            pack_.column("frames.caller").add_next(frame);
        }
        paths_[*inner] = frame = known->second;
    }
    return frame;
}

}  // namespace commtrail::page
