#include "tools/check/findings.hpp"

#include <algorithm>

#include "output/model/definition_labels.hpp"

namespace commtrail::checking {
namespace {

/// Each path to a source line is a site of its own. The first finding at a line takes in the later ones.
std::vector<Finding> joined_by_line(const Definitions& definitions, std::vector<Finding> findings) {
    std::vector<Finding> joined;
    std::map<std::tuple<Fault, RegionId, std::string_view, uint32_t>, size_t> positions;
    for (Finding& finding : findings) {
        const auto [region, site] = finding.first.call;
        size_t position = joined.size();
        if (site != SiteId::none && !definitions.sites[site].file.empty()) {
            const Site& line = definitions.sites[site];
            position = positions.try_emplace({finding.fault, region, line.file, line.line}, position).first->second;
        }
        if (position == joined.size()) {
            joined.push_back(std::move(finding));
            continue;
        }
        joined[position].count += finding.count;
        joined[position].ranks.merge(finding.ranks);
        joined[position].other_sites.push_back(site);
    }
    return joined;
}

}  // namespace

size_t CheckResult::errors() const {
    return static_cast<size_t>(
        std::count_if(findings.begin(), findings.end(), [](const Finding& each) { return !is_warning(each.fault); }));
}

std::string occurrence_label(const Definitions& definitions, const Occurrence& occurrence) {
    if (occurrence.rank == WorldRank::none) return {};
    const std::string rank = ranks_label({&occurrence.rank, 1});
    return occurrence.call.region == RegionId::none ? rank : rank + " in " + call_label(definitions, occurrence.call);
}

std::vector<Finding> Findings::sorted(const Definitions& definitions,
                                      const std::function<bool(const Finding&)>& is_wanted) const {
    std::vector<Finding> all;
    all.reserve(findings_.size());
    for (const auto& [key, finding] : findings_) {
        if (is_wanted(finding)) all.push_back(finding);
    }
    std::stable_sort(all.begin(), all.end(), [](const Finding& a, const Finding& b) {
        return std::tuple(a.fault, a.first.time, a.first.rank) < std::tuple(b.fault, b.first.time, b.first.rank);
    });
    return joined_by_line(definitions, std::move(all));
}

}  // namespace commtrail::checking
