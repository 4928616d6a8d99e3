#include "tools/check/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "output/base/error.hpp"
#include "output/base/spelling.hpp"

namespace commtrail::checking {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
    return name == pattern || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

bool matches_file(const std::string& pattern, const std::filesystem::path& path) {
    return matches(pattern, path.filename()) || matches(pattern, path);
}

bool is_on_path(const Definitions& definitions, CallAtSite call, const std::string& pattern) {
    if (definitions.regions.contains(call.region) && matches(pattern, definitions.regions[call.region].name))
        return true;
    const std::vector<SiteId> path = path_of(definitions, call.site);
    return std::any_of(path.begin(), path.end(), [&](SiteId id) {
        const Site& site = definitions.sites[id];
        // Without debug information, the file is the library with an offset.
        const std::string file = site.file.substr(0, site.file.rfind("+0x"));
        return matches(pattern, function_label(definitions, id)) || matches_file(pattern, file) ||
               (definitions.modules.contains(site.module) &&
                matches_file(pattern, definitions.modules[site.module].path));
    });
}

}  // namespace

Suppressions::Suppressions(std::span<const std::string> rules) {
    const std::vector<std::string> kinds(fault_names.begin(), fault_names.end());
    for (const std::string& text : rules) {
        const size_t colon = text.find(':');
        std::string kind = text.substr(0, colon);
        std::replace(kind.begin(), kind.end(), ' ', '_');  // As the text output spells it.
        Rule rule{{}, colon == std::string::npos ? "" : text.substr(colon + 1)};
        for (size_t fault = 0; fault < kinds.size(); ++fault) rule.faults[fault] = matches(kind, kinds[fault]);
        if (rule.faults.none())
            throw Error("--suppress: no kind of finding is called '{}'{}", printable(kind), did_you_mean(kind, kinds));
        if (colon != std::string::npos && rule.pattern.empty())
            throw Error("--suppress: '{}' has no function or library after its colon", printable(text));
        rules_.push_back(std::move(rule));
    }
}

bool Suppressions::covers(const Definitions& definitions, const Finding& finding) const {
    return std::any_of(rules_.begin(), rules_.end(), [&](const Rule& rule) {
        return rule.faults[raw(finding.fault)] &&
               (rule.pattern.empty() || is_on_path(definitions, finding.first.call, rule.pattern));
    });
}

}  // namespace commtrail::checking
