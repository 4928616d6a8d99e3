#include "tools/check/result_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "output/model/definition_labels.hpp"
#include "tools/text/call_path.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail::checking {
namespace {

constexpr int json_version = 1;

std::string sentence(const Definitions& definitions, const Finding& finding) {
    const std::string occurrence = occurrence_label(definitions, finding.first);
    return occurrence.empty() ? finding.what : occurrence + " " + finding.what;
}

std::string callers_text(const Definitions& definitions, const Finding& finding) {
    constexpr size_t most_other_paths = 2;
    const auto paragraph = [&](std::string_view opening, SiteId site) {
        const CallPath path = call_path(definitions, site);
        return path.size() > 1 ? path_paragraph(opening, std::span(path).subspan(1)) : "";
    };
    std::string text = paragraph("called from", finding.first.call.site);
    const size_t others = finding.other_sites.size();
    for (size_t i = 0; i < std::min(others, most_other_paths); ++i)
        text += paragraph("and from", finding.other_sites[i]);
    if (others > most_other_paths)
        text +=
            fmt::format("      and by {}, which --json lists\n", count_label(others - most_other_paths, "more path"));
    for (const Occurrence& partner : finding.partners) {
        const bool is_named = definitions.regions.contains(partner.call.region);
        if (!is_named || partner.call.site == finding.first.call.site) continue;
        text += paragraph(fmt::format("{} of rank {} is called from",
                                      printable(definitions.regions[partner.call.region].name), raw(partner.rank)),
                          partner.call.site);
    }
    return text;
}

void add_occurrence(const Definitions& definitions, const Occurrence& occurrence, Json& json) {
    const Timeline& clock = definitions.timeline;
    if (occurrence.rank != WorldRank::none) {
        json["rank"] = occurrence.rank;
        json["time"] = clock.seconds(clock.since_begin(occurrence.time));
    }
    if (occurrence.call.region != RegionId::none) json["function"] = definitions.regions[occurrence.call.region].name;
    if (occurrence.call.site != SiteId::none) {
        json["site"] = place_label(definitions, occurrence.call.site);
        json["path"] = call_path(definitions, occurrence.call.site);
    }
}

Json json_of(const Definitions& definitions, const Finding& finding) {
    Json json{{"kind", fault_name(finding.fault)},
              {"severity", is_warning(finding.fault) ? "warning" : "error"},
              {"message", sentence(definitions, finding)}};
    add_occurrence(definitions, finding.first, json);
    if (finding.first.call.site != SiteId::none) {
        json["other_paths"] = Json::array();
        for (const SiteId site : finding.other_sites) json["other_paths"].push_back(call_path(definitions, site));
    }
    json["partners"] = Json::array();
    for (const Occurrence& partner : finding.partners)
        add_occurrence(definitions, partner, json["partners"].emplace_back(Json::object()));
    json["count"] = finding.count;
    json["ranks"] = finding.ranks;
    return json;
}

std::string totals(const CheckResult& result) {
    const size_t errors = result.errors();
    const size_t warnings = result.findings.size() - errors;
    std::string text = errors > 0 ? count_label(errors, "error") : warnings > 0 ? "No errors" : "No findings";
    if (warnings > 0) text += " and " + count_label(warnings, "warning");
    return result.suppressed > 0 ? fmt::format("{} ({} suppressed)", text, count_label(result.suppressed)) : text;
}

}  // namespace

std::string result_text(const Definitions& definitions, const CheckResult& result) {
    std::string text;
    for (const Finding& finding : result.findings) {
        std::string fault(fault_name(finding.fault));
        std::replace(fault.begin(), fault.end(), '_', ' ');
        text += fmt::format("{}{}: {}", is_warning(finding.fault) ? "warning: " : "", fault,
                            sentence(definitions, finding));
        if (finding.count > 1) {
            text += fmt::format(" ({} like it, on {})", count_label(finding.count),
                                ranks_label(std::vector(finding.ranks.begin(), finding.ranks.end())));
        }
        text += '\n' + callers_text(definitions, finding);
    }
    for (const std::string& note : result.notes) text += fmt::format("note: {}\n", printable(note));
    return text + fmt::format("{} in {}, {} and {}.\n", totals(result),
                              count_label(definitions.processes.size(), "rank"),
                              count_label(result.messages, "message"), count_label(result.collectives, "collective"));
}

std::string result_json(const Definitions& definitions, const CheckResult& result) {
    Json json{{"version", json_version},        {"ranks", definitions.processes.size()},
              {"messages", result.messages},    {"collectives", result.collectives},
              {"findings", Json::array()},      {"notes", result.notes},
              {"suppressed", result.suppressed}};
    for (const Finding& finding : result.findings) json["findings"].push_back(json_of(definitions, finding));
    return json_text(json) + '\n';
}

}  // namespace commtrail::checking
