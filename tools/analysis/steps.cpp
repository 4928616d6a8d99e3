#include "tools/analysis/steps.hpp"

#include <algorithm>

namespace commtrail::analysis {
namespace {

constexpr size_t most_contexts = 2048;
constexpr size_t most_times = 1024;
constexpr size_t times_to_find_inner_loop = 128;
constexpr size_t least_steps = 10;
constexpr uint64_t slow_factor = 3;
/// More series, or a larger share of the steps, are a regular part of the program.
constexpr size_t most_series = 3;
constexpr uint64_t steps_for_each_slow = 5;

/// Single steps that divide the calls into equal groups lie between the runs of an inner loop, such as one over peers.
bool lie_between_inner_loops(const std::vector<SlowSteps::Series>& all, uint64_t steps, uint64_t stride) {
    const uint64_t group = steps / (all.size() + 1);
    uint64_t boundary = 0;
    return steps % (all.size() + 1) == 0 && std::all_of(all.begin(), all.end(), [&](const SlowSteps::Series& series) {
               boundary += group;
               return series.last - series.first < stride && series.first <= boundary && boundary <= series.last;
           });
}

/// Where, in each group of `period` intervals between `times`, the one lies that takes nearly all of the group's time.
std::optional<size_t> long_interval(const std::vector<Ticks>& times, size_t period) {
    constexpr uint64_t much_longer = 4;
    std::vector<std::vector<Ticks>> lengths(period);
    for (size_t i = 0; i + 1 < times.size(); ++i) lengths[i % period].push_back(times[i + 1] - times[i]);
    // Quartiles leave out the few steps that are unlike the others.
    const auto upper_quartile = [](const std::vector<Ticks>& sorted) { return sorted[sorted.size() * 3 / 4]; };
    Ticks all;
    for (std::vector<Ticks>& each : lengths) {
        std::sort(each.begin(), each.end());
        all += upper_quartile(each);
    }
    for (size_t place = 0; place < period; ++place) {
        const std::vector<Ticks>& own = lengths[place];
        if (own[own.size() / 4] > (all - upper_quartile(own)) * much_longer) return place;
    }
    return std::nullopt;
}

}  // namespace

/// Calls that come in quick groups of one size, such as one for each neighbour, make one step for each group.
void Steps::Returns::group_inner_loop() {
    constexpr size_t most_calls_in_step = 26;
    for (size_t period = 2; period <= most_calls_in_step; ++period) {
        const std::optional<size_t> place = long_interval(times, period);
        if (!place) continue;
        // `times` begins with call 1.
        calls_in_step = period;
        last_of_first_step = (*place + 1) % period;
        std::vector<Ticks> ends;
        for (size_t call = last_of_first_step + period; call <= times.size(); call += period)
            ends.push_back(times[call - 1]);
        times = std::move(ends);
        return;
    }
}

void Steps::add(const Row& row, Ticks time) {
    if (row.calls < 2 || (returns_.size() == most_contexts && !returns_.contains(row.context))) return;
    Returns& returns = returns_[row.context];
    returns.row = &row;
    uint64_t step = row.calls - 1 - returns.last_of_first_step;
    if (returns.calls_in_step > 1) {
        if (step % returns.calls_in_step != 0) return;
        step /= returns.calls_in_step;
    }
    if ((step & (returns.stride - 1)) != 0) return;
    returns.times.push_back(time);
    if (row.calls == times_to_find_inner_loop + 1 && returns.times.size() == times_to_find_inner_loop)
        returns.group_inner_loop();
    if (returns.times.size() < most_times) return;
    for (size_t i = 0; i < most_times / 2; ++i) returns.times[i] = returns.times[2 * i + 1];
    returns.times.resize(most_times / 2);
    returns.stride *= 2;
}

/// The calls of one loop are equally many. The main loop lasts for most of the run, and is the one whose calls and
/// stretches take most time. Its last call ends a step.
const Steps::Returns* Steps::find_marker(Ticks run_time) const {
    std::map<uint64_t, std::pair<Ticks, const Returns*>> loops;
    for (const auto& [context, returns] : returns_) {
        if (returns.times.size() < least_steps || (returns.times.back() - returns.times.front()) * 2 < run_time)
            continue;
        auto& [time, last] = loops[returns.row->calls];
        time += returns.row->time + returns.row->computation;
        if (last == nullptr || returns.times.front() > last->times.front()) last = &returns;
    }
    const auto main = std::max_element(loops.begin(), loops.end(),
                                       [](const auto& a, const auto& b) { return a.second.first < b.second.first; });
    return main == loops.end() ? nullptr : main->second.second;
}

StepTimes Steps::times(LocationId location, Ticks run_time) const {
    const Returns* marker = find_marker(run_time);
    if (marker == nullptr) return {};
    return {marker->row->context, location, marker->calls_in_step, marker->stride, marker->times};
}

std::optional<SlowSteps> Steps::find_slow(LocationId location, Ticks run_time) const {
    const Returns* marker = find_marker(run_time);
    if (marker == nullptr) return std::nullopt;
    const std::vector<Ticks>& times = marker->times;
    std::vector<Ticks> lengths;
    for (size_t i = 1; i < times.size(); ++i) lengths.push_back(times[i] - times[i - 1]);
    std::sort(lengths.begin(), lengths.end());
    const Ticks median = lengths[lengths.size() / 2];

    std::vector<SlowSteps::Series> all;
    for (size_t i = 1; i < times.size(); ++i) {
        if (times[i] - times[i - 1] <= median * slow_factor) continue;
        const uint64_t first = i * marker->stride + 1;
        if (all.empty() || all.back().last + 1 != first) all.push_back({first, 0, {location, times[i - 1]}});
        all.back().last = (i + 1) * marker->stride;
        all.back().time.end = times[i];
    }
    // The noise of a machine makes some steps a little slow.
    Ticks longest;
    for (const SlowSteps::Series& series : all) longest = std::max(longest, series.time.length());
    std::erase_if(all, [&](const SlowSteps::Series& series) { return series.time.length() * 5 < longest; });

    const uint64_t steps = (marker->row->calls - 1 - marker->last_of_first_step) / marker->calls_in_step + 1;
    SlowSteps slow{marker->row->context, steps, Ticks{median.value / marker->stride}};
    uint64_t count = 0;
    for (const SlowSteps::Series& series : all) {
        count += series.last - series.first + 1;
        slow.time += series.time.length();
    }
    if (all.empty() || all.size() > most_series || count * steps_for_each_slow > slow.steps) return std::nullopt;
    if (lie_between_inner_loops(all, slow.steps, marker->stride)) return std::nullopt;
    slow.excess = without(slow.time, slow.usual * count);
    slow.series = std::move(all);
    return slow;
}

void add_samples(SlowSteps& slow, Trace& trace, const Profile& profile, const SampleSums& sums) {
    // The innermost frame of a sample in MPI is the site of its call.
    const auto& mpi_sites = profile.mpi_sites;
    const Definitions& definitions = trace.definitions();
    for (const auto& [rank, count] : definitions.samples) {
        const std::shared_ptr<SampleReader> reader = trace.samples(rank);
        std::map<std::pair<SiteId, SampleKind>, SampleSum> found;
        for (Sample sample; reader && reader->next(sample) && sample.time <= slow.series.back().time.end;) {
            const auto holds_it = [&](const SlowSteps::Series& series) {
                return sample.time >= series.time.begin && sample.time <= series.time.end;
            };
            if (!is_state(sample.kind) || sample.thread != 0 || mpi_sites.contains(sample.site) ||
                std::none_of(slow.series.begin(), slow.series.end(), holds_it))
                continue;
            const SiteId site = definitions.sites.contains(sample.site) ? sample.site : SiteId::none;
            SampleSum& sum = found[{site, sample.kind}];
            sum = {RowId::none, Part::stretch, sample.kind, site, sum.count + 1, sum.time + sums.length(sample)};
        }
        for (const auto& [key, sum] : found) slow.samples.emplace_back(rank, sum);
    }
}

}  // namespace commtrail::analysis
