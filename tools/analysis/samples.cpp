#include "tools/analysis/samples.hpp"

namespace commtrail::analysis {
namespace {

void add_to(WordPairMap<SampleSum>& sums, const SampleSum& more) {
    const WordPair key{WordPair::word(more.row, more.site), WordPair::word(more.part, more.kind)};
    const auto [known, is_new] = sums.try_emplace(key, more);
    if (is_new) return;
    known.value().count += more.count;
    known.value().time += more.time;
}

}  // namespace

void SampleSums::open(Trace& trace) {
    for (const Location& location : definitions_.locations) resources.grow_to(location.rank);
    for (const auto& [rank, count] : definitions_.samples) {
        if (!resources.contains(rank)) continue;
        sources_.grow_to(rank).reader = trace.samples(rank);
        if (sources_[rank].reader) read_next(rank);
    }
}

void SampleSums::read_next(WorldRank rank) {
    Source& source = sources_[rank];
    if (source.reader->next(source.next)) {
        turns_.emplace(source.next.time, rank);
    } else {
        source.reader.reset();
    }
    next_time_ = turns_.empty() ? Ticks{UINT64_MAX} : turns_.top().first;
}

std::pair<WorldRank, Sample> SampleSums::take() {
    const WorldRank rank = turns_.top().second;
    turns_.pop();
    Sample sample = sources_[rank].next;
    if (!definitions_.sites.contains(sample.site)) sample.site = SiteId::none;
    note_resources(sources_[rank], resources[rank], sample);
    read_next(rank);
    return {rank, sample};
}

void SampleSums::note_resources(Source& source, Resources& used, const Sample& sample) const {
    if (sample.kind == SampleKind::resident_memory) used.peak_memory = std::max(used.peak_memory, Bytes{sample.amount});
    if (sample.kind == SampleKind::perf_denied) used.perf_error = static_cast<int>(sample.amount);
    used.is_sampled = used.is_sampled || is_state(sample.kind);
    if (sample.system_thread == 0) return;
    SampledThread& thread = source.threads[sample.system_thread];
    used.threads = std::max<uint64_t>(used.threads, source.threads.size());
    if (sample.kind == SampleKind::thread_end) {
        if (thread.is_main || thread.is_worker) note_cpus(thread, used);
        source.workers -= thread.is_worker;
        source.threads.erase(sample.system_thread);
    } else if (sample.kind == SampleKind::allowed_cpus) {
        if (std::exchange(thread.cpus_noted, sample.time) != sample.time) thread.cpus.clear();
        thread.cpus.push_back(cpu_range(sample));
    } else if (is_state(sample.kind)) {
        if (sample.thread == 0) {
            source.has_main = thread.is_main = true;  // Before its first call, it looks like any other thread.
        } else if (!thread.is_worker && source.has_main && sample.site != SiteId::none) {
            // The threads that MPI starts for itself mostly sleep, in a library without line numbers.
            thread.is_worker = frames_.is_under_openmp(sample.site) ||
                               (sample.kind == SampleKind::running && definitions_.sites[sample.site].line != 0);
            used.workers = std::max(used.workers, source.workers += thread.is_worker);
        }
    }
}

void SampleSums::note_cpus(const SampledThread& thread, Resources& used) {
    constexpr uint32_t most_cpus = 1 << 16;
    for (const CpuRange& range : thread.cpus) {
        for (uint32_t i = 0; i < std::min(range.count, most_cpus); ++i) used.cpus.push_back(range.first + i);
    }
    std::sort(used.cpus.begin(), used.cpus.end());
    used.cpus.erase(std::unique(used.cpus.begin(), used.cpus.end()), used.cpus.end());
}

bool SampleSums::is_work(const Sample& sample) const {
    return sample.kind == SampleKind::running && !frames_.is_idle_in_openmp(sample.site);
}

Ticks SampleSums::length(const Sample& sample) const {
    return scaled(Ticks{sample.amount}, static_cast<double>(definitions_.timeline.ticks_per_second) * 1e-9);
}

void SampleSums::add(WorldRank rank, const Sample& sample, RowId row, Part part) {
    add_to(row == RowId::none ? sources_[rank].unplaced : sums_,
           {row, part, sample.kind, sample.site, 1, length(sample)});
}

void SampleSums::place(WorldRank rank, RowId row) {
    for (auto [key, sum] : std::exchange(sources_[rank].unplaced, {})) {
        sum.row = row;
        if (row != RowId::none) add_to(sums_, sum);
    }
}

void SampleSums::finish() {
    for (const auto& [key, sum] : std::exchange(sums_, {})) by_row_.push_back(sum);
    std::sort(by_row_.begin(), by_row_.end(), [](const SampleSum& a, const SampleSum& b) {
        return std::tie(a.row, a.site, a.part, a.kind) < std::tie(b.row, b.site, b.part, b.kind);
    });
    sources_.for_each([&](WorldRank rank, const Source& source) {
        for (const auto& [id, thread] : source.threads) {
            if (thread.is_main || thread.is_worker) note_cpus(thread, resources[rank]);
        }
    });
    sources_ = {};
}

void SampleSums::correct(const std::function<void(SampleSum&)>& change) {
    std::for_each(by_row_.begin(), by_row_.end(), change);
    std::erase_if(by_row_, [](const SampleSum& sum) { return sum.time == Ticks{}; });
}

std::span<const SampleSum> SampleSums::of(RowId row) const {
    const auto [first, last] = std::equal_range(by_row_.begin(), by_row_.end(), SampleSum{row},
                                                [](const SampleSum& a, const SampleSum& b) { return a.row < b.row; });
    return {first, last};
}

}  // namespace commtrail::analysis
