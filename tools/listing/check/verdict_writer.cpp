#include "tools/listing/check/verdict_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "output/labels.hpp"
#include "tools/listing/json_text.hpp"

namespace commtrail::listing {
namespace {

std::string sentence(const Definitions& definitions, const Finding& finding) {
    const std::string place = place_label(definitions, finding.first);
    return place.empty() ? finding.what : place + " " + finding.what;
}

std::string counted(uint64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

void write_text(Output& out, const Definitions& definitions, const Verdict& verdict) {
    for (const Finding& finding : verdict.findings) {
        std::string fault(fault_name(finding.fault));
        std::replace(fault.begin(), fault.end(), '_', ' ');
        out << fault << ": " << sentence(definitions, finding);
        if (finding.count > 1) {
            out << " (" << finding.count << " like it, on "
                << ranks_label(std::vector(finding.ranks.begin(), finding.ranks.end())) << ')';
        }
        out << '\n';
    }
    for (const std::string& note : verdict.notes) out << "note: " << printable(note) << '\n';
    out << (verdict.findings.empty() ? "No findings" : counted(verdict.findings.size(), "finding")) << " in "
        << counted(definitions.processes.size(), "rank") << ", " << counted(verdict.messages, "message") << " and "
        << counted(verdict.collectives, "collective") << ".\n";
}

void write_json(Output& out, Labeller& words, const Finding& finding) {
    const Place& first = finding.first;
    out << R"({"kind":")" << fault_name(finding.fault) << R"(","message":)"
        << json_string(sentence(words.definitions(), finding));
    if (first.rank != WorldRank::none)
        out << ",\"rank\":" << raw(first.rank) << ",\"time\":" << Decimal{words.nanoseconds(first.time), 9};
    if (first.call.function != RegionId::none) out << ",\"function\":" << words.region(first.call.function);
    if (first.call.site != SiteId::none) out << ",\"site\":" << words.site(first.call.site);
    out << ",\"count\":" << finding.count << ",\"ranks\":[";
    for (const WorldRank rank : finding.ranks) out << (rank == *finding.ranks.begin() ? "" : ",") << raw(rank);
    out << "]}";
}

void write_json(Output& out, const Definitions& definitions, const Verdict& verdict) {
    Labeller words(definitions, Style::json);
    out << R"({"version":1,"ranks":)" << definitions.processes.size() << ",\"messages\":" << verdict.messages
        << ",\"collectives\":" << verdict.collectives << ",\"findings\":[";
    for (const Finding& finding : verdict.findings) {
        write_json(out << (&finding == verdict.findings.data() ? "\n" : ",\n"), words, finding);
    }
    out << "\n],\"notes\":[";
    for (const std::string& note : verdict.notes)
        out << (&note == verdict.notes.data() ? "\n" : ",\n") << json_string(note);
    out << "\n]}\n";
}

}  // namespace

void write_verdict(Output& out, const Definitions& definitions, const Verdict& verdict, Style style) {
    style == Style::json ? write_json(out, definitions, verdict) : write_text(out, definitions, verdict);
    out.flush();
}

}  // namespace commtrail::listing
