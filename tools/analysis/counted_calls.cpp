#include "tools/analysis/counted_calls.hpp"

#include <bit>

namespace commtrail::analysis {

void CountedCalls::add_local(LocationId location, SiteId site, Ticks time) {
    Thread& thread = threads_[location];
    thread.in_stretches += time;
    thread.in_computation += time;
    if (site != SiteId::none) local_sites_.insert(site);
}

void CountedCalls::add_dropped(const Row& row, Ticks time) {
    Thread& thread = threads_[row.location];
    if (row.kind == FunctionKind::user) {
        thread.dropped_in_regions[row.region] += time;
    } else if (!bounds_run(row.kind)) {
        thread.dropped_outside = without(thread.dropped_outside, time);
    }
}

void CountedCalls::add(LocationId location, const event::PeerTotals& totals) {
    const WorldRank from = analysis_.rank(location);
    const WorldRank to = analysis_.definitions.world_rank(totals.comm, from, totals.to);
    const Scope& scope = analysis_.scope;
    if (totals.messages == 0 || !(scope.includes(from) || (!totals.one_sided && scope.includes(to)))) return;
    Traffic& traffic = analysis_.traffic;
    (totals.one_sided ? traffic.one_sided : traffic.messages).add(from, to, totals.bytes, totals.messages);
}

void CountedCalls::add(LocationId location, const event::SizeTotals& totals) {
    if (totals.messages == 0 || !analysis_.includes(location)) return;
    analysis_.traffic.sizes[std::bit_width(totals.bytes.value / totals.messages)] += {totals.messages, totals.bytes};
}

Row& CountedCalls::row_outside_mpi(LocationId location, RegionId region) const {
    return analysis_.profile[analysis_.profile.row_of(location, RegionId::none, SiteId::none, region).row];
}

void CountedCalls::add_sample(LocationId main, const Sample& sample) {
    if (sample.thread != 0 && !analysis_.samples.is_work(sample)) return;
    RowId& pool = threads_[main].pool;
    if (pool == RowId::none) pool = row_outside_mpi(main, RegionId::none).id;
    analysis_.samples.add(analysis_.rank(main), sample, pool, sample.thread == 0 ? Part::stretch : Part::other_thread);
}

void CountedCalls::place_dropped_stretches() {
    for (auto& [location, thread] : threads_) {
        // A region may have begun before MPI did.
        for (const auto& [region, time] : thread.dropped_in_regions) {
            row_outside_mpi(location, region).stretch += std::min(time, thread.dropped_outside);
            thread.dropped_outside = without(thread.dropped_outside, time);
        }
        row_outside_mpi(location, RegionId::none).stretch += thread.dropped_outside;
    }
}

/// A sample inside MPI has the site of its call, or one of a language binding that this site has called.
bool CountedCalls::is_under(const tsl::robin_set<SiteId>& sites, SiteId site) const {
    while (site != SiteId::none && !sites.contains(site)) site = analysis_.definitions.sites[site].caller;
    return site != SiteId::none;
}

/// The samples that were taken in local calls show which stretches had those.
void CountedCalls::take_sampled_local_calls() {
    analysis_.samples.correct([&](SampleSum& sum) {
        if (sum.part == Part::call || !is_under(local_sites_, sum.site)) return;
        const Ticks sampled = std::exchange(sum.time, {});
        Row& row = analysis_.profile[sum.row];
        const auto thread = threads_.find(row.location);
        if (sum.part != Part::stretch || thread == threads_.end()) return;
        for (const auto& [part, left] : {std::pair(&row.stretch, &thread->second.in_stretches),
                                         std::pair(&row.computation, &thread->second.in_computation)}) {
            const Ticks taken = std::min({sampled, *part, *left});
            *part = *part - taken;
            *left = *left - taken;
        }
    });
}

void CountedCalls::take_evenly(Rows rows, Ticks Row::*part, Ticks time) const {
    Ticks all;
    for (const Row* row : rows) all += row->*part;
    for (const Row* row : rows) {
        Ticks& own = analysis_.profile[row->id].*part;
        const Ticks taken = std::min({own, time, scaled(time, ratio(own, all))});
        all = all - own;
        own = own - taken;
        time = time - taken;
    }
}

/// The events tell how long a thread was outside MPI. Samples without a site make up what those with one leave of that.
void CountedCalls::fit_samples_to_pools() {
    struct Sampled {
        Ticks with_site{};
        Ticks without_site{};
    };
    std::map<RowId, Sampled> pools;
    analysis_.samples.correct([&](SampleSum& sum) {
        if (is_under(analysis_.profile.mpi_sites, sum.site)) sum.time = {};
        if (sum.part != Part::stretch) return;
        (sum.site != SiteId::none ? pools[sum.row].with_site : pools[sum.row].without_site) += sum.time;
    });
    analysis_.samples.correct([&](SampleSum& sum) {
        if (sum.part != Part::stretch) return;
        const Ticks outside = analysis_.profile[sum.row].stretch;
        const Sampled& all = pools[sum.row];
        const double share = sum.site != SiteId::none ? ratio(outside, all.with_site)
                                                      : ratio(without(outside, all.with_site), all.without_site);
        sum.time = scaled(sum.time, std::min(share, 1.0));
    });
}

void CountedCalls::finish() {
    if (threads_.empty()) return;
    if (!analysis_.has_totals) take_sampled_local_calls();
    const std::vector<const Row*> all = analysis_.profile.rows();
    for (const auto& [location, thread] : threads_) {
        const auto first = std::ranges::lower_bound(all, location, {}, &Row::location);
        const Rows rows(first, std::ranges::upper_bound(all, location, {}, &Row::location));
        take_evenly(rows, &Row::stretch, thread.in_stretches);
        take_evenly(rows, &Row::computation, thread.in_computation);
        if (thread.pool == RowId::none) continue;
        Ticks outside;
        for (const Row* row : rows) outside += std::exchange(analysis_.profile[row->id].stretch, {});
        analysis_.profile[thread.pool].stretch = outside;
    }
    if (analysis_.has_totals) fit_samples_to_pools();
}

}  // namespace commtrail::analysis
