// A few steps of the main loop that take much of the run, and what the ranks do in them.
#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

std::string steps_take(const SlowSteps& slow) {
    std::string numbers;
    for (const SlowSteps::Series& series : slow.series) {
        if (!numbers.empty()) numbers += &series == &slow.series.back() ? " and " : ", ";
        numbers += count_label(series.first) + (series.last == series.first ? "" : " to " + count_label(series.last));
    }
    const bool is_one = slow.series[0].first == slow.series.back().last;
    return fmt::format("Step{} {} of {} take{}", is_one ? "" : "s", numbers, count_label(slow.steps),
                       is_one ? "s" : "");
}

/// The innermost user region whose longest visit is much of a slow step.
const Row* long_region(const Analysis& analysis, const SlowSteps::Series& series) {
    const Ticks step{series.time.length().value / (series.last - series.first + 1)};
    const Row* found = nullptr;
    for (const Row* row : analysis.rows) {
        if (row->kind != FunctionKind::user || row->longest * 2 < step ||
            row->longest_begin + Ticks{row->longest.value / 2} < series.time.begin ||
            row->longest_begin + row->longest > series.time.end + step)
            continue;
        if (found == nullptr || row->longest < found->longest) found = row;
    }
    return found;
}

}  // namespace

void find_slow_steps(Inquiry& inquiry) {
    constexpr std::array doing{"computing", "waiting for a CPU", "asleep", "on file I/O"};
    const Analysis& analysis = inquiry.analysis;
    if (!analysis.slow_steps || !inquiry.is_worth_a_finding({analysis.slow_steps->excess.value / 2})) return;
    const SlowSteps& slow = *analysis.slow_steps;
    const std::string steps =
        fmt::format("{} {} of the run, where a usual step takes {}.", steps_take(slow),
                    percent_label(ratio(slow.time, inquiry.run_time)), inquiry.seconds(slow.usual));

    ActivityTimes times;
    for (const auto& [rank, sum] : slow.samples) times[activity_of(sum.kind)] += sum.time;
    const Activity activity = *std::max_element(all_activities.begin(), all_activities.end(),
                                                [&](Activity a, Activity b) { return times[a] < times[b]; });
    Suspect suspect;
    suspect.context = slow.marker;
    FunctionTimes functions(analysis.frames);
    for (const auto& [rank, sum] : slow.samples) {
        if (activity_of(sum.kind) != activity) continue;
        suspect.times[rank] += sum.time;
        functions.add(sum);
    }
    const bool is_outside_mpi = times[activity] * 2 > slow.time;
    if (is_outside_mpi) suspect.function = functions.main_function().frame;

    // Where another finding has the cause, the steps only tell when it strikes.
    for (Finding& known : inquiry.findings) {
        const bool is_same = is_outside_mpi ? activity != Activity::computation && known.cause == activity_key(activity)
                                            : known.cause != "computation";
        if (is_same && known.gain && *known.gain * 2 > slow.excess) return known.sentences.push_back(steps);
    }

    Finding finding = inquiry.start("slow_steps", suspect);
    finding.sentences = {steps};
    if (is_outside_mpi) {
        const bool has_place = suspect.function != SiteId::none;
        finding.sentences.push_back(
            fmt::format("{} them mostly {}{}.", ranks_do(leaders_of(suspect.times).ranks, "spend"),
                        doing.at(raw(activity)), has_place ? " " + inquiry.place_of(suspect) : ""));
    } else if (const Row* region = long_region(analysis, slow.series[0])) {
        finding.origin = analysis.rank(region->location);
        finding.cause_function = region_name(analysis, region->region);
        finding.sentences.push_back(
            fmt::format("Region {} takes up to {} in them.", finding.cause_function, inquiry.seconds(region->longest)));
    } else {
        finding.origin = WorldRank::none;
        finding.sentences.emplace_back("What takes longer in them is unexplained.");
    }
    finding.worst = slow.series[0].time;
    inquiry.add_with_gain(std::move(finding), slow.excess, "At the usual pace");
}

}  // namespace commtrail::report
