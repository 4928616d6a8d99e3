#include "output/journal/placed_journal.hpp"

#include <algorithm>

#include "output/journal/decoder.hpp"
#include "output/journal/sample_decoder.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail::journal {

PlacedJournal::PlacedJournal(ProcessJournal opened, WorldRank rank) : journal(std::move(opened)), rank(rank) {
    const LocalDefinitions& local = journal.definitions;
    for (const Communicator& comm : local.comms) {
        const Group* peers = local.peers(static_cast<CommId>(peer_counts.size()), local.identity.rank);
        peer_counts.add(comm.is_self() ? 1 : peers->size());
    }
    for (const Window& window : local.windows) {
        target_counts.add(peer_counts.contains(window.comm) ? peer_counts[window.comm] : 0);
    }
    journal.threads.try_emplace(0);
}

void PlacedJournal::place(IdMap map) {
    ids = std::move(map);
    LocalDefinitions& local = journal.definitions;
    for (const CallSite& call_site : local.call_sites) {
        const bool is_mpi = call_site.region != RegionId::none && local.regions[call_site.region].is_mpi();
        calls.add(
            {ids(call_site.region), ids(call_site.site), is_mpi, bounds_run(function_kind(local, call_site.region))});
    }
}

Ticks PlacedJournal::begin() const {
    std::optional<Ticks> earliest;
    for (const auto& [index, thread] : journal.threads) {
        if (thread.begins_with_totals()) return journal.identity().first.ticks;
        if (thread.blocks.empty()) continue;
        const Ticks first = thread.blocks.front().header.time;
        earliest = std::min(first, earliest.value_or(first));
    }
    return std::max(journal.identity().first.ticks, earliest.value_or(Ticks{}));
}

Ticks PlacedJournal::last_event() const {
    Ticks last = std::max(begin(), journal.identity().latest.ticks);
    std::vector<Event> batch;
    for (const auto& [index, thread] : journal.threads) {
        Decoder decoder(*this, index, Decoder::Purpose::archive, std::max<size_t>(thread.blocks.size(), 1) - 1);
        while (decoder.read(batch, 256)) last = std::max(last, decoder.now());
    }
    for (const Sample& sample : last_samples(*this)) last = std::max(last, sample.time);
    return last;
}

std::pair<ClockSample, ClockSample> PlacedJournal::calibration() const {
    ClockSample latest = journal.identity().latest;
    for (const auto& [index, thread] : journal.threads) {
        for (const Block& block : thread.blocks) {
            if (block.header.clock.monotonic_ns > latest.monotonic_ns) latest = block.header.clock;
        }
    }
    return {journal.identity().first, latest};
}

double PlacedJournal::ticks_per_nanosecond() const {
    const auto [first, latest] = calibration();
    return journal.identity().counts_nanoseconds ? 1 : commtrail::ticks_per_nanosecond(first, latest);
}

Ticks PlacedJournal::ticks_at(uint64_t date_ns) const {
    const ClockSample& first = journal.identity().first;
    const ClockSample latest = calibration().second;
    const auto since = [&](uint64_t date) { return static_cast<double>(static_cast<int64_t>(date - first.date_ns)); };
    // The date is kept right over the network, and so shows the clock's drift, unless it has been set meanwhile.
    const double drift = static_cast<double>(latest.monotonic_ns - first.monotonic_ns) / since(latest.date_ns);
    const double rate = ticks_per_nanosecond() * (std::abs(drift - 1) < 1e-3 ? drift : 1);
    return first.ticks + Ticks{static_cast<uint64_t>(std::llround(since(date_ns) * rate))};
}

ClockCorrection PlacedJournal::measured_clock() const {
    const std::vector<ClockOffset>& offsets = journal.identity().offsets;
    return offsets.empty() ? ClockCorrection() : ClockCorrection::through(offsets);
}

size_t PlacedJournal::first_block_for(uint32_t thread, Ticks time) const {
    const std::vector<Block>& blocks = journal.threads.at(thread).blocks;
    size_t first = 0;
    while (first + 1 < blocks.size() && clock.to_trace(blocks[first + 1].header.time) < time) ++first;
    return first;
}

bool PlacedJournal::is_whole() const {
    const auto has_holes = [](const auto& thread) { return thread.second.has_holes(); };
    return journal.identity().finished && journal.damage.empty() && journal.stopped.empty() &&
           std::none_of(journal.threads.begin(), journal.threads.end(), has_holes);
}

}  // namespace commtrail::journal
