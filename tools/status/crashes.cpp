#include "tools/status/crashes.hpp"

#include <algorithm>
#include <csignal>
#include <map>

#include "output/journal/sample_decoder.hpp"
#include "tools/status/libraries.hpp"

namespace commtrail {
namespace {

/// With times on the trace's clock.
std::map<WorldRank, Sample> fatal_signals(const JournalTrace& trace) {
    std::map<WorldRank, Sample> signals;
    for (const Gap& gap : trace.definitions().gaps) {
        if (gap.kind != GapKind::died_of_signal) continue;
        for (const WorldRank rank : gap.ranks) {
            std::optional<Sample> signal = journal::fatal_signal(*trace.process(rank));
            if (!signal) continue;
            signal->time = trace.process(rank)->clock.to_trace(signal->time);
            signals[rank] = *signal;
        }
    }
    return signals;
}

/// A rank that SIGKILL or `_exit` ends leaves no record of it, but its samples stop.
bool has_a_rank_stopped_before(const JournalTrace& trace, Ticks time) {
    constexpr double silent_seconds = 2;
    return std::ranges::any_of(trace.definitions().samples, [&](const auto& row) {
        const journal::PlacedJournal& process = *trace.process(row.first);
        if (process.journal.running || process.journal.identity().finished) return false;
        const Ticks last = process.clock.to_trace(process.last_event());
        return trace.definitions().timeline.seconds(without(time, last)) > silent_seconds;
    });
}

/// MPI aborts a rank whose peer has died, and a program may do the same when a call fails.
bool may_follow_another_death(const JournalTrace& trace, const Tails& tails, const Crash& crash, const Sample& signal) {
    const Definitions& definitions = trace.definitions();
    if (definitions.processes.size() == 1) return false;
    if (signal.amount == SIGABRT && (crash.in_mpi || has_a_rank_stopped_before(trace, signal.time))) return true;
    return std::ranges::any_of(tails.threads, [&](const ThreadTail& tail) {
        return tail.activity == Activity::in_call && tail.since < signal.time &&
               definitions.regions[tail.region].name == "MPI_Abort";
    });
}

}  // namespace

void find_crashes(const JournalTrace& trace, const Tails& tails, Status& status) {
    const Definitions& definitions = trace.definitions();
    const std::map<WorldRank, Sample> signals = fatal_signals(trace);
    std::map<WorldRank, Crash> crashes;
    for (const auto& [rank, signal] : signals) {
        Crash& crash = crashes[rank];
        crash = {raw(rank), {}, signal_label(static_cast<int>(signal.amount)), call_path(definitions, signal.site)};
        if (signal.thread != Sample::no_location) crash.thread = static_cast<int32_t>(signal.thread);
        crash.in_mpi = passes_through_mpi(definitions, signal.site);
    }
    for (size_t i = 0; i < tails.threads.size(); ++i) {
        const ThreadTail& tail = tails.threads[i];
        const auto found = signals.find(tail.location.rank);
        if (found == signals.end()) continue;
        const auto& [rank, signal] = *found;
        ThreadStatus& shown = status.threads[i];
        shown.signal = crashes[rank].signal;
        shown.got_signal = signal.thread == tail.location.thread;
        if (!shown.call.empty()) shown.seconds = definitions.timeline.seconds(without(signal.time, tail.since));
        const bool is_in_poll =
            trace.process(rank)->journal.threads.at(shown.thread).polling != journal::CallSiteId::none;
        crashes[rank].in_mpi |= shown.got_signal && (tail.activity == Activity::in_call || is_in_poll);
    }

    for (auto& [rank, crash] : crashes) status.crashes.push_back(std::move(crash));
    const auto signal_of = [&](const Crash& crash) -> const Sample& { return signals.at(WorldRank{crash.rank}); };
    std::stable_sort(status.crashes.begin(), status.crashes.end(),
                     [&](const Crash& a, const Crash& b) { return signal_of(a).time < signal_of(b).time; });
    if (status.crashes.empty()) return;
    Crash& earliest = status.crashes.front();
    earliest.is_first = !may_follow_another_death(trace, tails, earliest, signal_of(earliest));
}

}  // namespace commtrail
