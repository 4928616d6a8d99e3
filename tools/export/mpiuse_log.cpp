#include "tools/export/mpiuse_log.hpp"

#include <map>

#include "tools/replay/plan/draft.hpp"

namespace commtrail::mpiuse {

void export_log(Trace& trace, const listing::Span& span, Output& output) {
    const Definitions& definitions = trace.definitions();
    Writer writer(output, definitions);
    std::set<WorldRank> ranks;
    for (const LocationId location : span.locations(trace)) ranks.insert(definitions.locations[location].rank);
    for (const WorldRank rank : ranks) {
        // A script knows at the posting of a receive what it will get.
        replay::Script script;
        replay::draft_script(trace, rank, script);
        std::multimap<uint64_t, std::pair<Row, CommId>> completions;
        const auto complete_before = [&](uint64_t time) {
            for (; !completions.empty() && completions.begin()->first < time; completions.erase(completions.begin())) {
                writer.write(completions.begin()->second.first, completions.begin()->second.second);
            }
        };
        bool starts_call = true;
        for (uint64_t index = 0; index < script.steps.size(); ++index) {
            const replay::Step& step = script.steps.visit(index);
            if (std::exchange(starts_call, step.last)) complete_before(step.begin.value + 1);
            if (!step.is_message() || step.unfinished || !span.touches(step.begin.value, step.done)) continue;
            Row row{.since_step = step.begin.value,
                    .since_run = step.begin.value,
                    .rank = rank,
                    .peer = definitions.world_rank(step.comm, rank, step.peer),
                    .direction = step.direction(),
                    .subtype_number = static_cast<int32_t>(raw(step.comm)),
                    .tag = step.tag,
                    .bytes = step.bytes};
            writer.write(row, step.comm);
            if (step.done == UINT64_MAX) continue;
            row.posts = false;
            row.since_step = row.since_run = std::max(step.done, step.begin.value);
            row.active = row.since_step - step.begin.value;
            completions.emplace(row.since_step, std::pair(row, step.comm));
        }
        complete_before(UINT64_MAX);
    }
}

}  // namespace commtrail::mpiuse
