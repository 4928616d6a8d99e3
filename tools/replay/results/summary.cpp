#include "tools/replay/results/summary.hpp"

#include <fmt/format.h>

#include "output/model/definition_labels.hpp"

namespace commtrail::replay {
namespace {

double seconds(auto nanoseconds) { return static_cast<double>(nanoseconds) * 1e-9; }

void add_sites(ReplayTeam& team, const Definitions& definitions, const Script& script,
               const std::vector<Measurements>& threads, Summary& summary) {
    struct Row {
        CallAtSite call;
        CallTimes times;
    };
    std::vector<Row> rows;
    for (const Measurements& thread : threads) {
        script.calls.for_each([&](CallId id, CallAtSite call) {
            if (thread.calls[raw(id)].calls > 0) rows.push_back({call, thread.calls[raw(id)]});
        });
    }
    // Sites that differ only in their callers, or within one line, are one row.
    std::map<std::array<std::string, 3>, CallTimes> by_label;
    for (const auto& [call, times] : team.collect(rows)) {
        CallTimes& sum = by_label[{call_label(definitions, {call.region}), place_label(definitions, call.site),
                                   site_label(definitions, call.site)}];
        sum = {sum.calls + times.calls, sum.recorded + times.recorded, sum.replayed + times.replayed};
    }
    for (const auto& [label, times] : by_label) {
        summary.sites.push_back(
            {label[0], label[1], label[2], times.calls, {seconds(times.recorded), seconds(times.replayed)}});
        summary.calls += static_cast<int64_t>(times.calls);
    }
    std::stable_sort(summary.sites.begin(), summary.sites.end(),
                     [](auto& a, auto& b) { return a.in_calls.replayed > b.in_calls.replayed; });
}

void add_latencies(ReplayTeam& team, const std::vector<Measurements>& threads, Summary& summary) {
    struct Cell {
        uint32_t index;
        uint32_t bucket;
        uint64_t recorded;
        uint64_t replayed;
    };
    std::vector<Cell> cells;
    for (const Measurements& thread : threads) {
        for (uint32_t index = 0; index < thread.latencies.size(); ++index) {
            const Latencies* own = thread.latencies[index].get();
            for (uint32_t bucket = 0; own != nullptr && bucket < Histogram::buckets; ++bucket) {
                const Cell cell{index, bucket, own->recorded.counts[bucket], own->replayed.counts[bucket]};
                if (cell.recorded + cell.replayed > 0) cells.push_back(cell);
            }
        }
    }
    std::map<uint32_t, Latencies> all;
    for (const Cell& cell : team.collect(cells)) {
        all[cell.index].recorded.counts[cell.bucket] += cell.recorded;
        all[cell.index].replayed.counts[cell.bucket] += cell.replayed;
    }
    for (const auto& [index, latencies] : all) {
        const uint64_t above = uint64_t{1} << (index / 2);
        Summary::SizeClass row{
            static_cast<Direction>(index % 2), {above / 2}, {above - 1}, latencies.replayed.total(), {}};
        for (size_t i = 0; i < Summary::percents.size(); ++i) {
            const double fraction = Summary::percents[i] / 100.0;
            row.percentiles[i] = {seconds(latencies.recorded.percentile(fraction)),
                                  seconds(latencies.replayed.percentile(fraction))};
        }
        summary.latencies.push_back(row);
    }
}

void add_notes(ReplayTeam& team, const Input& input, const Script& script, Summary& summary) {
    constexpr std::array<std::string_view, raw(Remark::count)> sentences{
        "Sends left out because the recording lacks their receive",
        "Receives left out because the recording lacks their send",
        "Collective calls left out because the recording lacks some members' calls",
        "One-sided calls left out because the recording lacks their window or epoch",
        "Cancelled requests left out",
        "Receives given the size of the send that MPI's order pairs them with",
        "Approximated: collective calls whose per-rank counts are worked out from each rank's totals",
        "Approximated: collective calls replayed as time, because the trace lacks their counts or neighbours",
        "Collective calls left out because their members disagree on the size",
        "Approximated: communicators made before the start, because the trace lacks their creation",
        "Waits moved to the background because they would deadlock",
        "Ready sends made standard ones because their receives might not have been posted",
    };
    auto counts = script.remarks;
    team.combine(ReplayTeam::Combine::sum, counts);
    const std::vector<Gap>& gaps = input.definitions().gaps;
    summary.is_complete = !team.any(script.has_lone_steps()) && !lacks_events(gaps);
    std::vector<std::string>& notes = summary.notes;
    if (!summary.is_complete)
        notes.emplace_back("The recording is incomplete. It was replayed up to its last consistent point.");
    for (const Gap& gap : gaps) notes.push_back(printable(gap.sentence));
    for (const std::string& flaw : team.share(input.trace->flaws())) {
        constexpr size_t most_notes = 20;
        const bool is_new = std::find(notes.begin(), notes.end(), printable(flaw)) == notes.end();
        if (is_new && notes.size() < most_notes) notes.push_back(printable(flaw));
    }
    for (size_t kind = 0; kind < counts.size(); ++kind) {
        if (counts[kind] > 0) notes.push_back(fmt::format("{}: {}.", sentences[kind], counts[kind]));
    }
    if (!input.has_times())
        notes.emplace_back("The log does not give its tick rate, so it ran flat out. --tick-rate keeps the gaps.");
    const auto& comms = input.definitions().comms;
    if (input.log == nullptr && !comms.empty() && comms.begin()->uuid.is_nil()) {
        notes.push_back(fmt::format(
            "Approximated: this trace is from {}. MPI_IN_PLACE is inferred from sizes, windows are as large "
            "as their largest transfer, and persistent sends are standard sends.",
            input.definitions().creator.empty() ? "another tool" : printable(input.definitions().creator)));
    }
}

}  // namespace

Summary summarise(ReplayTeam& team, const Input& input, const Script& script, Ticks origin,
                  const std::vector<Measurements>& threads) {
    Summary summary;
    summary.has_recorded_times = input.has_times();
    const Summary::Times own{seconds((std::max(script.finish, origin) - origin).value),
                             seconds(threads.front().finished)};
    summary.ranks = team.collect(std::vector{own});
    for (const Summary::Times& rank : summary.ranks) {
        summary.total = {std::max(summary.total.recorded, rank.recorded),
                         std::max(summary.total.replayed, rank.replayed)};
    }
    const auto sum = [&](int64_t Measurements::*count) {
        int64_t all = 0;
        for (const Measurements& thread : threads) all += thread.*count;
        return team.combined(ReplayTeam::Combine::sum, all);
    };
    summary.messages = sum(&Measurements::messages);
    summary.bytes = sum(&Measurements::bytes);
    summary.collectives = sum(&Measurements::collectives);
    summary.transfers = sum(&Measurements::transfers);
    summary.checked = sum(&Measurements::checked);
    summary.faulty = sum(&Measurements::faulty);
    for (const Measurements& thread : threads)
        summary.faults.insert(summary.faults.end(), thread.faults.begin(), thread.faults.end());
    summary.faults = team.share(summary.faults);
    summary.faults.resize(std::min<size_t>(summary.faults.size(), 10));
    add_sites(team, input.definitions(), script, threads, summary);
    add_latencies(team, threads, summary);
    add_notes(team, input, script, summary);
    return summary;
}

}  // namespace commtrail::replay
