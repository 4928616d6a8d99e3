// The summary for people.
#include <fmt/format.h>

#include "output/base/labels.hpp"
#include "output/base/text_table.hpp"
#include "tools/replay/results/summary.hpp"

namespace commtrail::replay {
namespace {

constexpr size_t most_sites = 20;

std::string recorded(const Summary& summary, const Summary::Times& times) {
    return summary.has_recorded_times ? seconds_label(times.recorded) : "-";
}

std::string change(const Summary& summary, const Summary::Times& times) {
    if (!summary.has_recorded_times || times.recorded == 0) return "-";
    return fmt::format("{:+.1f}%", 100 * (times.replayed / times.recorded - 1));
}

std::string site_table(const Summary& summary) {
    std::vector<TextRow> rows{{"calls", "recorded", "replayed", "change", "call"}};
    for (const Summary::Site& site : std::span(summary.sites).first(std::min(most_sites, summary.sites.size()))) {
        rows.push_back({std::to_string(site.calls), recorded(summary, site.in_calls),
                        seconds_label(site.in_calls.replayed), change(summary, site.in_calls),
                        site.function + ' ' + site.label});
    }
    std::string text = "\nTime in MPI by call site, over all ranks\n" + text_table(rows, ">>>><");
    if (summary.sites.size() > most_sites)
        text += fmt::format("  and {} more; --json has all\n", summary.sites.size() - most_sites);
    return text;
}

std::string latency_table(const Summary& summary) {
    std::vector<TextRow> rows{{"from", "side", "count"}};
    for (const int percent : Summary::percents) rows[0].push_back(fmt::format("p{}", percent));
    for (const Summary::SizeClass& size : summary.latencies) {
        rows.push_back({bytes_label(size.least), size.direction == Direction::send ? "send" : "receive",
                        std::to_string(size.count)});
        for (const Summary::Times& times : size.percentiles)
            rows.back().push_back(recorded(summary, times) + " / " + seconds_label(times.replayed));
    }
    return "\nLatency from start to completion by message size, recorded / replayed\n" +
           text_table(rows, "><>" + std::string(Summary::percents.size(), '>'));
}

}  // namespace

std::string as_text(const Summary& summary) {
    std::string text =
        fmt::format("Replayed {} calls on {} ranks: {} messages ({}), {} collective calls, {} one-sided operations\n",
                    summary.calls, summary.ranks.size(), summary.messages,
                    bytes_label({static_cast<uint64_t>(summary.bytes)}), summary.collectives, summary.transfers);
    text += fmt::format("Total time: recorded {}, replayed {}, change {}; preparation took {}\n",
                        recorded(summary, summary.total), seconds_label(summary.total.replayed),
                        change(summary, summary.total), seconds_label(summary.preparation));
    if (summary.checked > 0)
        text += fmt::format("Data check: {} of {} messages were wrong\n", summary.faulty, summary.checked);
    for (const std::string& fault : summary.faults) text += "  " + fault + '\n';
    for (const std::string& note : summary.notes) text += note + '\n';
    if (!summary.sites.empty()) text += site_table(summary);
    if (!summary.latencies.empty()) text += latency_table(summary);
    return text;
}

}  // namespace commtrail::replay
