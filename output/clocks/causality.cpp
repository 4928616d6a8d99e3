#include "output/clocks/causality.hpp"

#include "output/clocks/clock_alignment.hpp"
#include "output/clocks/clock_fit.hpp"
#include "output/matching/matching.hpp"
#include "output/stream/ordered.hpp"

namespace commtrail {
namespace {

using journal::PlacedJournal;

constexpr uint32_t no_clock = UINT32_MAX;

struct NoNote {};

/// One pass over a trace that is read with `corrections`.
class Traffic : MessageSink<NoNote>, CollectiveSink<NoNote> {
public:
    Traffic(const Table<WorldRank, uint32_t>& clocks, const std::vector<ClockCorrection>& corrections, Trace& trace)
        : trace_(trace), clocks_(clocks), corrections_(corrections), quickest_(corrections) {}

    FlightSurvey survey() {
        MessageMatcher<NoNote> messages(trace_, *this);
        CollectiveMatcher<NoNote> collectives(trace_.definitions(), *this);
        OrderedEvents(trace_).for_each(
            [&](LocationId at, const Event& event) {
                messages.add(at, event, {});
                collectives.add(at, event, {});
            },
            [&](LocationId at) {
                messages.ended(at);
                collectives.ended(at);
            });
        messages.finish();
        collectives.finish();
        return {quickest_.early(), quickest_.flights()};
    }

private:
    void add(WorldRank sender, Ticks sent, WorldRank receiver, Ticks received) {
        const uint32_t from = clocks_[sender];
        const uint32_t to = clocks_[receiver];
        if (from == to || from == no_clock || to == no_clock) return;
        quickest_.add({from, to, corrections_[from].to_local(sent), corrections_[to].to_local(received)});
    }

    void matched(const Message<NoNote>& message) final {
        add(message.from, message.sent.time, message.to, message.received.time);
    }

    void grouped(const Collective<NoNote>& collective) final {
        const auto& comms = trace_.definitions().comms;
        if (collective.window != WindowId::none || !comms.contains(collective.comm) ||
            comms[collective.comm].is_inter())
            return;
        const Collective<NoNote>::Member* last = nullptr;
        for (const auto& member : collective.members) {
            if (!joins_all(member.what)) return;
            if (clocks_[member.rank] == no_clock) continue;
            if (last == nullptr || last->began.time < member.began.time) last = &member;
        }
        if (last == nullptr) return;
        for (const auto& member : collective.members) add(last->rank, last->began.time, member.rank, member.ended.time);
    }

    Trace& trace_;
    const Table<WorldRank, uint32_t>& clocks_;
    const std::vector<ClockCorrection>& corrections_;
    QuickestFlights quickest_;
};

/// The line of the clock of `process`, between its measured offsets, or else over the life of the process.
ClockLine line_of(const PlacedJournal& process) {
    const std::span<const ClockOffset> offsets = offsets_to_trace(process.journal.identity());
    const auto offset_at = [&](Ticks local) {
        return ClockOffset{local, static_cast<int64_t>((process.clock.to_trace(local) - local).value)};
    };
    const ClockOffset start = offset_at(offsets.empty() ? process.begin() : offsets.front().local);
    const ClockOffset end = offset_at(offsets.size() < 2 ? process.end : offsets.back().local);
    return {start.local < end.local ? ClockCorrection{start, end} : process.clock,
            static_cast<uint32_t>(offsets.size())};
}

}  // namespace

bool has_all_messages(const journal::ProcessJournal& journal) {
    const auto has_holes = [](const auto& thread) { return thread.second.has_holes(); };
    return !journal.identity().paused && std::none_of(journal.threads.begin(), journal.threads.end(), has_holes);
}

uint64_t restore_causality(Trace& trace, std::span<PlacedJournal* const> processes, const PlacedJournal& reference) {
    std::map<Uuid, uint32_t> numbers{{reference.journal.identity().clock, 0}};
    std::vector<ClockLine> lines{{reference.clock}};
    Table<WorldRank, uint32_t> clocks;
    while (clocks.size() < trace.definitions().processes.size()) clocks.add(no_clock);
    for (const PlacedJournal* process : processes) {
        const auto [known, is_new] = numbers.try_emplace(process->journal.identity().clock, lines.size());
        if (is_new) lines.push_back(line_of(*process));
        if (has_all_messages(process->journal)) clocks[process->rank] = known->second;
    }
    if (lines.size() == 1) return 0;
    const auto apply = [&](const std::vector<ClockCorrection>& corrections) {
        for (PlacedJournal* process : processes)
            process->clock = corrections[numbers[process->journal.identity().clock]];
    };
    const ClockFit fit = fit_clocks(lines, {}, [&](const std::vector<ClockCorrection>& corrections) {
        apply(corrections);
        return Traffic(clocks, corrections, trace).survey();
    });
    apply(fit.corrections);
    return fit.early;
}

}  // namespace commtrail
