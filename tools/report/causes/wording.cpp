#include "tools/report/causes/wording.hpp"

#include <fmt/format.h>

#include "output/model/definition_labels.hpp"

namespace commtrail::report {
namespace {

const analysis::CallContext& context_of(const Analysis& analysis, ContextId context) {
    static const analysis::CallContext none;
    return context == ContextId::none ? none : analysis.profile.contexts[context];
}

/// With one path to a line in a library, the program's line that calls the library tells most.
SiteId caller_to_name(const Analysis& analysis, const analysis::CallContext& where) {
    const auto& sites = analysis.definitions.sites;
    SiteId caller = context_of(analysis, where.call_path).telling_caller;
    if (caller == SiteId::none && sites[where.site].line == 0) {
        caller = where.site;
        while (caller != SiteId::none && sites[caller].line == 0) caller = sites[caller].caller;
    }
    while (caller != SiteId::none && analysis.frames.is_runtime(caller)) caller = sites[caller].caller;
    return caller;
}

std::string call_at(const Analysis& analysis, ContextId context, const std::string& site) {
    std::string name(function_name(analysis, context));
    if (name.empty()) name = "no call";
    if (site.empty()) return name;
    return name + (context_of(analysis, context).site != SiteId::none ? " at " : " in ") + site;
}

}  // namespace

std::string_view region_name(const Analysis& analysis, RegionId region) {
    const auto& regions = analysis.definitions.regions;
    return regions.contains(region) ? std::string_view(regions[region].name) : "";
}

std::string_view function_name(const Analysis& analysis, ContextId context) {
    return region_name(analysis, context_of(analysis, context).region);
}

std::string site_name(const Analysis& analysis, ContextId context) {
    const analysis::CallContext& where = context_of(analysis, context);
    if (where.site != SiteId::none) return place_label(analysis.definitions, where.site);
    return std::string(region_name(analysis, where.enclosing));
}

std::string site_text(const Analysis& analysis, ContextId context) {
    const analysis::CallContext& where = context_of(analysis, context);
    if (where.site == SiteId::none) return site_name(analysis, context);
    const std::string caller = site_label(analysis.definitions, caller_to_name(analysis, where));
    return site_label(analysis.definitions, where.site) + (caller.empty() ? "" : ", called from " + caller);
}

std::string path_name(const Analysis& analysis, ContextId context) {
    std::vector<SiteId> path = path_of(analysis.definitions, context_of(analysis, context).site);
    while (path.size() > 1 && analysis.frames.is_runtime(path.back())) path.pop_back();
    std::string text;
    for (auto site = path.rbegin(); site != path.rend(); ++site)
        text += (text.empty() ? "" : " > ") + site_label(analysis.definitions, *site);
    return text;
}

std::string call_name(const Analysis& analysis, ContextId context) {
    return call_at(analysis, context, site_text(analysis, context));
}

std::string line_text(const Analysis& analysis, ContextId context) {
    const SiteId site = context_of(analysis, context).site;
    return site == SiteId::none ? site_name(analysis, context) : site_label(analysis.definitions, site);
}

std::string stretch_name(const Analysis& analysis, ContextId context) {
    const analysis::CallContext& where = context_of(analysis, context);
    const std::string inside =
        where.enclosing == RegionId::none ? "" : fmt::format("in {}", region_name(analysis, where.enclosing));
    if (where.region == RegionId::none) return inside.empty() ? "at the end" : inside;
    return fmt::format("{}{}before {}", inside, inside.empty() ? "" : " ",
                       call_at(analysis, context, where.site == SiteId::none ? "" : site_text(analysis, context)));
}

std::string function_with_caller(const Analysis& analysis, SiteId frame) {
    const Definitions& definitions = analysis.definitions;
    const std::string caller = function_label(definitions, analysis.frames.calling_function(frame));
    return fmt::format("{} ({}{}{})", function_label(definitions, frame), place_label(definitions, frame),
                       caller.empty() ? "" : ", called from ", caller);
}

std::string_view host_name(const Analysis& analysis, WorldRank rank) {
    const Definitions& definitions = analysis.definitions;
    return definitions.processes.contains(rank) ? definitions.name(definitions.processes[rank].host) : "";
}

std::string cpus_label(const std::vector<uint32_t>& cpus) {
    std::string text;
    for (size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
        text += fmt::format("{}{}", first == 0 ? "" : ",", cpus[first]);
        if (last > first) text += fmt::format("-{}", cpus[last]);
    }
    return text;
}

const char* activity_key(analysis::Activity activity) {
    constexpr std::array keys{"computation", "descheduled", "sleep", "io"};
    return keys.at(raw(activity));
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
