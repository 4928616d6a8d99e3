#include "tools/report/wording.hpp"

#include "output/model/definition_labels.hpp"

namespace commtrail::report {

std::string_view region_name(const Analysis& analysis, RegionId region) {
    const auto& regions = analysis.definitions.regions;
    return regions.contains(region) ? std::string_view(regions[region].name) : "";
}

std::string_view function_name(const Analysis& analysis, ContextId context) {
    return region_name(analysis, analysis.profile.contexts[context].region);
}

std::string site_name(const Analysis& analysis, ContextId context) {
    const analysis::CallContext& where = analysis.profile.contexts[context];
    if (where.site != SiteId::none) return site_label(analysis.definitions, where.site);
    return std::string(region_name(analysis, where.enclosing));
}

std::string call_name(const Analysis& analysis, ContextId context) {
    std::string name(function_name(analysis, context));
    if (name.empty()) name = "no call";
    const std::string site = site_name(analysis, context);
    if (site.empty()) return name;
    return name + (analysis.profile.contexts[context].site != SiteId::none ? " at " : " in ") + site;
}

const Site& site_of(const Analysis& analysis, ContextId context) {
    static const Site unknown;
    const SiteId site = analysis.profile.contexts[context].site;
    return analysis.definitions.sites.contains(site) ? analysis.definitions.sites[site] : unknown;
}

const char* wait_key(analysis::WaitKind kind) {
    constexpr std::array<const char*, analysis::wait_kinds> keys{"late_sender", "late_receiver", "collective", "rma",
                                                                 "init_finalize"};
    return keys[raw(kind)];
}

}  // namespace commtrail::report
