#include "tools/check/findings.hpp"

#include <algorithm>
#include <array>

#include "output/model/definition_labels.hpp"

namespace commtrail::checking {

std::string_view fault_name(Fault fault) {
    constexpr std::array<std::string_view, raw(Fault::early_arrival) + 1> names{"gap",
                                                                                "unfinished_call",
                                                                                "collective_operation",
                                                                                "collective_root",
                                                                                "collective_size",
                                                                                "collective_missing",
                                                                                "unmatched_send",
                                                                                "unmatched_receive",
                                                                                "unfinished_request",
                                                                                "leaked_communicator",
                                                                                "leaked_window",
                                                                                "leaked_file",
                                                                                "early_arrival"};
    return names.at(raw(fault));
}

std::string occurrence_label(const Definitions& definitions, const Occurrence& occurrence) {
    if (occurrence.rank == WorldRank::none) return {};
    std::string label = "rank " + std::to_string(raw(occurrence.rank));
    if (occurrence.call.region != RegionId::none)
        label += " in " + printable(definitions.regions[occurrence.call.region].name);
    const std::string site = site_label(definitions, occurrence.call.site);
    return site.empty() ? label : label + " at " + site;
}

std::vector<Finding> Findings::sorted() const {
    std::vector<Finding> all;
    all.reserve(findings_.size());
    for (const auto& [key, finding] : findings_) all.push_back(finding);
    std::stable_sort(all.begin(), all.end(), [](const Finding& a, const Finding& b) {
        return std::tuple(a.fault, a.first.time, a.first.rank) < std::tuple(b.fault, b.first.time, b.first.rank);
    });
    return all;
}

}  // namespace commtrail::checking
