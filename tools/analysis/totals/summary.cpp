#include "tools/analysis/totals/summary.hpp"

namespace commtrail::analysis {

std::vector<RankSummary> summarise_ranks(const Analysis& analysis, const Activities& activities) {
    Table<WorldRank, RankSummary> all;
    analysis.definitions.locations.for_each([&](LocationId id, const Location& location) {
        RankSummary& summary = all.grow_to(location.rank);
        if (std::exchange(summary.rank, location.rank) == WorldRank::none) summary.run = analysis.runs[id];
    });
    for (const Row* row : analysis.rows) {
        RankSummary& summary = all[analysis.rank(row->location)];
        if (row->kind != FunctionKind::user && !bounds_run(row->kind)) summary.mpi += *row;
        if (analysis.definitions.locations[row->location].thread == 0) summary.outside += activities.in_stretch(*row);
        summary.stalled += activities.stalled(*row);
    }
    for (const auto* charges : {&analysis.charges.of_stretches, &analysis.charges.of_calls}) {
        for (const auto& [row, charge] : *charges)
            all[analysis.rank(analysis.profile[row].location)].originated += charge.time;
    }
    for (const WaitCause& cause : analysis.waits.causes) {
        for (const auto& [rank, time] : cause.culprits) all[rank].caused += time;
    }
    for (const auto& [id, times] : analysis.critical_path.rows) {
        const Row& row = analysis.profile[id];
        RankSummary& summary = all[analysis.rank(row.location)];
        summary.on_critical_path += times.before + times.inside;
        summary.stalled_on_critical_path +=
            scaled(times.inside, ratio(activities.stalled(row), activities.beyond_waiting(row)));
    }
    std::vector<RankSummary> chosen;
    std::copy_if(all.begin(), all.end(), std::back_inserter(chosen),
                 [&](const RankSummary& summary) { return analysis.scope.includes(summary.rank); });
    return chosen;
}

Efficiency efficiency_of(const std::vector<RankSummary>& ranks) {
    Efficiency result;
    Ticks begin{UINT64_MAX};
    Ticks end;
    Ticks ideal_end;
    Ticks stalled;  // An ideal network gives nobody a CPU.
    double computation = 0;
    double running = 0;
    for (const RankSummary& summary : ranks) {
        const Run& run = summary.run;
        if (!run.has_events) continue;
        stalled += summary.stalled_on_critical_path;
        begin = std::min(begin, run.begin);
        end = std::max(end, run.end);
        ideal_end = std::max(ideal_end, run.ideal_end);
        computation += static_cast<double>(run.computation().value);
        if (running++ == 0 || run.computation() > result.most_computation) {
            result.most_computation = run.computation();
            result.busiest = summary.rank;
        }
    }
    if (end <= begin) return result;
    result.begin = begin;
    result.run_time = end - begin;
    result.ideal_run_time = std::clamp(without(ideal_end, begin) + stalled, result.most_computation, result.run_time);
    result.mean_computation = scaled(Ticks{1}, computation / running);
    if (result.most_computation > Ticks{}) {
        result.load_balance = computation / running / static_cast<double>(result.most_computation.value);
    }
    if (result.ideal_run_time > Ticks{}) result.serialisation = ratio(result.most_computation, result.ideal_run_time);
    result.transfer = ratio(result.ideal_run_time, result.run_time);
    return result;
}

void Spread::add(WorldRank rank, Ticks time) {
    if (times_.empty() || times_.back().first != rank) times_.emplace_back(rank, Ticks{});
    times_.back().second += time;
}

Spread::Extremes Spread::extremes(size_t ranks) const {
    if (times_.empty()) return {};
    const auto by_time = [](const auto& a, const auto& b) { return a.second < b.second; };
    const auto most = std::max_element(times_.begin(), times_.end(), by_time);
    const Ticks least = std::min_element(times_.begin(), times_.end(), by_time)->second;
    return {times_.size() < ranks ? Ticks{} : least, most->second, most->first};
}

std::vector<RowGroup> group_rows(const Analysis& analysis, const std::function<uint64_t(const Row&)>& key) {
    const auto cost = [](const Row& row) { return row.kind == FunctionKind::user ? row.inclusive : row.time; };
    std::vector<RowGroup> groups;
    groups.reserve(analysis.profile.contexts.size());  // Growing would need the memory twice.
    tsl::robin_map<uint64_t, uint32_t> known;
    for (const Row* row : analysis.rows) {
        const uint64_t its_key = key(*row);
        if (its_key == no_group) continue;
        const auto [found, is_new] = known.try_emplace(its_key, static_cast<uint32_t>(groups.size()));
        RowGroup& group = is_new ? groups.emplace_back() : groups[found->second];
        if (is_new) group.id = row->id;
        group += *row;
        for (Ticks Row::*part : {&Row::computation, &Row::inclusive, &Row::mpi_inside, &Row::polling, &Row::spun}) {
            group.*part += row->*part;
        }
        group.fruitless_polls += row->fruitless_polls;
        group.spread.add(analysis.rank(row->location), cost(*row));
        if (!is_new && row->longest <= group.longest) continue;
        std::tie(group.location, group.context, group.kind, group.region, group.longest_begin, group.longest) =
            std::tie(row->location, row->context, row->kind, row->region, row->longest_begin, row->longest);
    }
    std::sort(groups.begin(), groups.end(),
              [&](const Row& a, const Row& b) { return std::pair(cost(b), a.id) < std::pair(cost(a), b.id); });
    return groups;
}

std::vector<RowGroup> call_sites(const Analysis& analysis) {
    return group_rows(analysis, [&](const Row& row) {
        return row.kind == FunctionKind::user ? no_group : raw(analysis.profile.contexts[row.context].call_site);
    });
}

std::vector<RowGroup> call_paths(const Analysis& analysis) {
    return group_rows(analysis, [&](const Row& row) {
        return row.kind == FunctionKind::user ? no_group : raw(analysis.profile.contexts[row.context].call_path);
    });
}

std::vector<RowGroup> user_regions(const Analysis& analysis) {
    std::vector<RowGroup> regions = group_rows(analysis, [](const Row& row) {
        return row.kind == FunctionKind::user && row.region != RegionId::none ? raw(row.region) : no_group;
    });
    tsl::robin_map<RegionId, RowGroup*> by_id;
    for (RowGroup& region : regions) by_id[region.region] = &region;
    for (const Row* row : analysis.rows) {
        const auto enclosing = by_id.find(analysis.profile.contexts[row->context].enclosing);
        if (row->kind == FunctionKind::user || enclosing == by_id.end()) continue;
        enclosing->second->sent += row->sent;
        enclosing->second->received += row->received;
    }
    return regions;
}

}  // namespace commtrail::analysis
