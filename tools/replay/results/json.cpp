// The summary for programs.
#include <nlohmann/json.hpp>

#include "tools/replay/results/summary.hpp"

#include "tools/text/json_text.hpp"

namespace commtrail::replay {

std::string as_json(const Summary& summary) {
    const auto with_times = [&](Json object, const Summary::Times& times) {
        object["recorded_seconds"] = summary.has_recorded_times ? Json(times.recorded) : Json();
        object["replayed_seconds"] = times.replayed;
        return object;
    };
    Json all = with_times({{"version", 1}, {"complete", summary.is_complete}}, summary.total);
    all.update({{"preparation_seconds", summary.preparation},
                {"calls", summary.calls},
                {"messages", summary.messages},
                {"bytes", summary.bytes},
                {"collectives", summary.collectives},
                {"one_sided", summary.transfers},
                {"checked_messages", summary.checked},
                {"wrong_messages", summary.faulty},
                {"faults", summary.faults},
                {"notes", summary.notes},
                {"ranks", Json::array()},
                {"sites", Json::array()},
                {"latencies", Json::array()}});
    for (const Summary::Times& rank : summary.ranks)
        all["ranks"].push_back(with_times({{"rank", all["ranks"].size()}}, rank));
    for (const Summary::Site& site : summary.sites) {
        all["sites"].push_back(
            with_times({{"function", site.function}, {"site", site.site}, {"calls", site.calls}}, site.in_calls));
    }
    for (const Summary::SizeClass& size : summary.latencies) {
        Json row{{"side", size.direction == Direction::send ? "send" : "receive"},
                 {"least_bytes", size.least.value},
                 {"most_bytes", size.most.value},
                 {"count", size.count}};
        for (size_t i = 0; i < Summary::percents.size(); ++i) {
            row["p" + std::to_string(Summary::percents[i])] = with_times(Json::object(), size.percentiles[i]);
        }
        all["latencies"].push_back(row);
    }
    return json_text(all, 2) + '\n';
}

}  // namespace commtrail::replay
