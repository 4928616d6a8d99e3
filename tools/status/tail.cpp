#include "tools/status/tail.hpp"

#include <algorithm>
#include <mutex>

#include "output/base/parallel.hpp"

namespace commtrail {
namespace {

Ticks start_of_whole_part(const journal::PlacedJournal& process) {
    Ticks start;
    for (const auto& [index, thread] : process.journal.threads) {
        if (thread.has_holes()) start = std::max(start, process.clock.to_trace(thread.blocks.front().header.time));
    }
    return process.journal.identity().paused ? std::max(start, Ticks{1}) : start;
}

void add(History& rank, const History& thread) {
    rank.finalizes |= thread.finalizes;
    for (const auto& [comm, seen] : thread.comms) {
        rank.comms[comm].completed += seen.completed;
        rank.comms[comm].is_freed |= seen.is_freed;
    }
    for (const auto& [target, lock] : thread.locks) {
        if (lock.time >= rank.locks[target].time) rank.locks[target] = lock;
    }
    rank.large_sends.insert(rank.large_sends.end(), thread.large_sends.begin(), thread.large_sends.end());
}

/// Keeps the locks that are surely held. An unlock or a flush may be waiting for any of those of its rank.
void settle_locks(const JournalTrace& trace, const FunctionKinds& kinds, Tails& tails) {
    for (ThreadTail& tail : tails.threads) {
        const WorldRank rank = tail.location.rank;
        auto& locks = tails.histories[rank].locks;
        std::erase_if(locks, [&](const auto& row) {
            const History::Lock& lock = row.second;
            return !lock.is_held || lock.time < tails.read_from[rank] || trace.process(rank)->journal.identity().paused;
        });
        using enum FunctionKind;
        if (tail.activity != Activity::in_call ||
            !is_one_of(kinds[tail.region], win_unlock, win_flush, win_flush_local))
            continue;
        for (const auto& [target, lock] : locks) {
            tail.needs.push_back(lock_need({target.first, target.second, lock.exclusive}, trace.definitions()));
            tail.needs.back().is_deferred = true;
        }
    }
}

}  // namespace

Tails read_tails(JournalTrace& trace) {
    const Definitions& definitions = trace.definitions();
    Tails tails;
    definitions.processes.for_each([&](WorldRank rank, const Process&) {
        tails.read_from.add(trace.process(rank) != nullptr ? start_of_whole_part(*trace.process(rank)) : Ticks{1});
    });
    tails.histories.resize(definitions.processes.size());
    tails.threads.resize(definitions.locations.size());
    std::vector<Transfers> transfers(tails.threads.size());
    const size_t most_transfers = std::max<size_t>((1 << 19) / (transfers.size() + 1), 64);
    const FunctionKinds kinds(definitions);
    std::mutex mutex;
    for_each_in_parallel(tails.threads.size(), [&](size_t index) {
        const auto id = static_cast<LocationId>(index);
        const Location& location = definitions.locations[id];
        tails.threads[index] = {location, Activity::unknown};
        if (trace.process(location.rank) == nullptr) return;
        Transfers own(location.rank, most_transfers, tails.is_whole(location.rank));
        History seen;
        tails.threads[index] = follow_thread(trace, kinds, id, own, seen);
        transfers[index] = std::move(own);
        const std::lock_guard lock(mutex);
        add(tails.histories[location.rank], seen);
    });
    settle_locks(trace, kinds, tails);
    tails.in_flight = InFlight(definitions, transfers, tails.read_from);
    return tails;
}

}  // namespace commtrail
