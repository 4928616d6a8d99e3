#include "output/merge/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "output/base/labels.hpp"
#include "output/base/parallel.hpp"
#include "output/base/text_table.hpp"
#include "output/journal/sample_decoder.hpp"
#include "output/merge/merge.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail {
namespace {

std::vector<GapCause> gaps_of(const journal::PlacedJournal& process) {
    const journal::ProcessJournal& journal = process.journal;
    std::vector<GapCause> gaps = journal.gaps;
    for (const std::string& damage : journal.damage) gaps.push_back({GapKind::damaged, damage});
    const journal::Identity& identity = journal.identity();
    if (!journal.stopped.empty()) {
        gaps.push_back({GapKind::cut_short, "recording was cut short: " + journal.stopped});
    } else if (const auto signal = identity.finished ? std::nullopt : journal::fatal_signal(process)) {
        gaps.push_back({GapKind::died_of_signal, "died of " + signal_label(static_cast<int>(signal->amount))});
    } else if (!identity.finished) {
        gaps.push_back(
            {GapKind::unfinished, journal.running ? "still running" : "stopped without finishing MPI_Finalize"});
    }
    if (identity.paused) gaps.push_back({GapKind::paused, "recording was paused with MPI_Pcontrol"});
    const auto has_holes = [](const auto& thread) { return thread.second.has_holes(); };
    if (identity.budget != 0 && std::any_of(journal.threads.begin(), journal.threads.end(), has_holes)) {
        gaps.push_back(
            {GapKind::only_recent_events,
             fmt::format("only the most recent events were kept (--max-size {})", bytes_label({identity.budget}))});
    }
    return gaps;
}

Outcome with_samples(Outcome outcome, const journal::PlacedJournal& process, otf2::Writer& writer) {
    journal::SampleDecoder samples(process);
    for (auto& [rank, count] : outcome.samples) count = writer.write_samples(rank, samples, process.clock);
    return outcome;
}

}  // namespace

Outcome Outcome::of(const journal::PlacedJournal& process) {
    constexpr uint64_t bytes_per_event = 3;
    constexpr uint64_t bytes_per_sample = 16;
    Outcome outcome;
    outcome.processes[process.rank] = mapped(process.journal.identity().process, process.ids);
    for (const auto& [index, thread] : process.journal.threads) {
        Location& location = outcome.locations.emplace_back(Location{process.rank, index});
        for (const journal::Block& block : thread.blocks) location.events += block.header.size / bytes_per_event;
    }
    for (const journal::Block& block : process.journal.samples)
        outcome.samples[process.rank] += block.header.size / bytes_per_sample;
    // A reader may round a corrected time the other way.
    const Ticks rounding{process.clock.is_identity() ? 0U : 1U};
    outcome.begin = process.clock.to_trace(process.begin()) - rounding;
    outcome.end = process.clock.to_trace(process.end) + rounding;
    outcome.process_time = outcome.end - outcome.begin;
    for (const GapCause& gap : gaps_of(process)) outcome.gaps[gap] = {process.rank};
    return outcome;
}

Outcome Outcome::write_events(const journal::PlacedJournal& process, otf2::Writer& writer) {
    const auto write = [&](const Location& location, const Process& row, EventReader& events) {
        return writer.write_location(location, row, events, process.clock);
    };
    return with_samples(read_events(process, write), process, writer);
}

Outcome Outcome::write_nothing(WorldRank rank, otf2::Writer& writer) {
    NoEvents nothing;
    writer.write_location({rank}, {}, nothing);
    return {};
}

Outcome Outcome::write_events_in_parallel(const journal::PlacedJournal& process, otf2::Writer& writer) {
    const auto write = [&](const Location& location, const Process& row, EventReader& events) {
        if (location.thread == 0) return writer.write_location(location, row, events, process.clock);
        const std::unique_ptr<otf2::Writer> helper = writer.helper();
        const uint64_t count = helper->write_location(location, row, events, process.clock);
        helper->close();
        return count;
    };
    return with_samples(read_events(process, write, true), process, writer);
}

Outcome Outcome::read_events(const journal::PlacedJournal& process, const Consumer& consume, bool in_parallel) {
    Outcome outcome = of(process);
    std::mutex mutex;
    const auto read_thread = [&](size_t index) {
        Location& location = outcome.locations[index];
        journal::Decoder decoder(process, location.thread, journal::Decoder::Purpose::archive);
        location.events = consume(location, outcome.processes.at(process.rank), decoder);
        const std::lock_guard hold(mutex);
        outcome.end = std::max(outcome.end, process.clock.to_trace(decoder.now()));
        if (decoder.met_damage())
            outcome.gaps[{GapKind::damaged, "some of the last records are damaged"}] = {process.rank};
        decoder.add_usage_to(outcome.usage);
    };
    if (in_parallel) for_each_in_parallel(outcome.locations.size(), read_thread);
    for (size_t index = 0; !in_parallel && index < outcome.locations.size(); ++index) read_thread(index);
    return outcome;
}

void Outcome::add(const Outcome& other) {
    processes.insert(other.processes.begin(), other.processes.end());
    locations.insert(locations.end(), other.locations.begin(), other.locations.end());
    samples.insert(other.samples.begin(), other.samples.end());
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
    process_time += other.process_time;
    for (const auto& [region, used] : other.usage) usage[region] += used;
    for (const auto& [gap, ranks] : other.gaps) gaps[gap].insert(gaps[gap].end(), ranks.begin(), ranks.end());
}

void Outcome::complete(Definitions& definitions, int32_t ranks) const {
    std::vector<Location> sorted = locations;
    auto all_gaps = gaps;
    definitions.processes = {};
    for (int32_t number = 0; number < ranks; ++number) {
        const auto process = processes.find(WorldRank{number});
        definitions.processes.add(process != processes.end() ? process->second : Process{});
        if (process != processes.end()) continue;
        sorted.push_back({WorldRank{number}});
        all_gaps[{GapKind::no_journal, "no journal was found"}].push_back(WorldRank{number});
    }
    std::sort(sorted.begin(), sorted.end(), [](const Location& a, const Location& b) {
        return std::pair(a.rank, a.thread) < std::pair(b.rank, b.thread);
    });
    definitions.locations = {};
    for (const Location& location : sorted) definitions.locations.add(location);
    definitions.samples = samples;
    std::erase_if(definitions.gaps, [](const Gap& gap) { return gap.kind != GapKind::note || !gap.ranks.empty(); });
    for (auto& [gap, of] : all_gaps) {
        std::sort(of.begin(), of.end());
        definitions.gaps.push_back({gap.kind, of, fmt::format("{}: {}", ranks_label(of), gap.text)});
    }
    definitions.timeline.begin = std::min(begin, end);
    definitions.timeline.end = end;
    definitions.creator = "Commtrail " VERSION;
}

std::string Outcome::summary(const Definitions& definitions, const std::filesystem::path& result) const {
    constexpr size_t top_calls = 5;
    constexpr size_t most_gaps = 12;
    std::vector<std::pair<RegionId, journal::Decoder::Usage>> ranking(usage.begin(), usage.end());
    std::stable_sort(ranking.begin(), ranking.end(),
                     [](const auto& a, const auto& b) { return a.second.time > b.second.time; });
    journal::Decoder::Usage total;
    Ticks bounds;  // As in a report, the time to start and end MPI stands apart.
    const auto bounds_run = [&](const auto& row) {
        const FunctionKind kind = function_kind(definitions, row.first);
        return starts_mpi(kind) || ends_mpi(kind);
    };
    for (const auto& row : ranking) {
        total += row.second;
        if (bounds_run(row)) bounds += row.second.time;
    }
    std::erase_if(ranking, bounds_run);
    total.time = total.time - bounds;
    ranking.resize(std::min(ranking.size(), top_calls));

    const Timeline& timeline = definitions.timeline;
    const size_t ranks = definitions.processes.size();
    std::string text = fmt::format(
        "commtrail: {} rank{} ran for {} and made {} calls. Time in MPI, over all ranks: {} ({:.0f}% of their "
        "time), and {} to start and end it\n",
        ranks, ranks == 1 ? "" : "s", seconds_label(timeline.seconds(timeline.end - timeline.begin)), total.calls,
        seconds_label(timeline.seconds(total.time)),
        100 * timeline.seconds(total.time) / timeline.seconds(without(process_time, bounds) + Ticks{1}),
        seconds_label(timeline.seconds(bounds)));
    std::vector<TextRow> rows;
    rows.reserve(ranking.size());
    for (const auto& [region, used] : ranking) {
        rows.push_back({printable(definitions.regions[region].name), seconds_label(timeline.seconds(used.time)),
                        fmt::format("{} call{}", used.calls, used.calls == 1 ? " " : "s")});
    }
    text += text_table(rows, "<>>");
    const std::vector<std::string> sentences = sentences_of(definitions.gaps);
    for (size_t i = 0; i < std::min(sentences.size(), most_gaps); ++i)
        text += fmt::format("commtrail: {}\n", printable(sentences[i]));
    if (sentences.size() > most_gaps)
        text += fmt::format("commtrail: 'commtrail check' lists {} more gaps\n", sentences.size() - most_gaps);
    return text + fmt::format("commtrail: the trace is {}\n", result.string());
}

void calibrate(Timeline& timeline, const journal::PlacedJournal& reference) {
    const double rate = reference.ticks_per_nanosecond() * (1 + reference.clock.slope());
    timeline.ticks_per_second = std::max<uint64_t>(1, static_cast<uint64_t>(std::llround(rate * 1e9)));
    const ClockSample& first = reference.journal.identity().first;
    const auto since_begin = static_cast<int64_t>((reference.clock.to_trace(first.ticks) - timeline.begin).value);
    timeline.date_ns = first.date_ns - static_cast<uint64_t>(std::llround(static_cast<double>(since_begin) / rate));
}

}  // namespace commtrail
