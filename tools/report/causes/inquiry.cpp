#include "tools/report/causes/inquiry.hpp"

#include "output/model/definition_labels.hpp"

namespace commtrail::report {

using namespace analysis;

void Suspect::add_part(ContextId part, SiteId its_function, Ticks its_time) {
    time += its_time;
    if (its_time < largest_part) return;
    std::tie(context, function, largest_part) = std::tie(part, its_function, its_time);
}

std::string ranks_do(const std::vector<WorldRank>& ranks, std::string_view verb) {
    return fmt::format("R{} {}{}", ranks_label(ranks).substr(1), verb, ranks.size() == 1 ? "s" : "");
}

Inquiry::Inquiry(const Analysis& analysed, const Activities& activity_times, const std::vector<RankSummary>& ranks)
    : analysis(analysed),
      activities(activity_times),
      run_time(efficiency_of(ranks).run_time),
      ranks_in_scope(ranks.size()),
      by_context_(analysed.all_rows) {
    std::stable_sort(by_context_.begin(), by_context_.end(), [](auto* a, auto* b) { return a->context < b->context; });
    for (auto first = by_context_.begin(); first != by_context_.end();) {
        const auto differs = [&](const Row* row) { return row->context != (*first)->context; };
        const auto last = std::find_if(first, by_context_.end(), differs);
        contexts.emplace_back(std::exchange(first, last), last);
    }
    analysis.definitions.locations.for_each([&](LocationId id, const Location& location) {
        if (main_threads_.contains(location.rank)) return;
        main_threads_.grow_to(location.rank) = id;
        by_cpus_[cpu_set_of(location.rank)].push_back(location.rank);
    });
}

Inquiry::CpuSet Inquiry::cpu_set_of(WorldRank rank) const {
    return {host_name(analysis, rank), analysis.samples.resources[rank].cpus};
}

const std::vector<WorldRank>& Inquiry::ranks_on_same_cpus(WorldRank rank) const {
    return by_cpus_.at(cpu_set_of(rank));
}

double Inquiry::cpus_of_its_own(WorldRank rank) const {
    return static_cast<double>(analysis.samples.resources[rank].cpus.size()) /
           static_cast<double>(ranks_on_same_cpus(rank).size());
}

uint64_t Inquiry::place_key(SiteId function, ContextId stretch) const {
    const RegionId region = function == SiteId::none ? analysis.profile.contexts[stretch].enclosing : RegionId::none;
    return WordPair::word(analysis.frames.function(function), region);
}

std::map<uint64_t, Suspect> Inquiry::suspects_by_place(
    const std::function<Ticks(const Row&, FunctionTimes&)>& lost) const {
    std::map<uint64_t, Suspect> by_place;
    for (const Rows rows : contexts) {
        FunctionTimes functions(analysis.frames);
        std::vector<Ticks> times;
        Ticks sum;
        for (const Row* row : rows) sum += times.emplace_back(lost(*row, functions));
        if (sum == Ticks{}) continue;
        const SiteId function = functions.main_function().frame;
        Suspect& suspect = by_place[place_key(function, rows[0]->context)];
        suspect.add_part(rows[0]->context, function, sum);
        for (size_t i = 0; i < rows.size(); ++i) {
            if (times[i] == Ticks{}) continue;
            suspect.times[analysis.rank(rows[i]->location)] += times[i];
            suspect.changes[rows[i]->id].stretch = 1 - ratio(times[i], rows[i]->stretch);
        }
    }
    return by_place;
}

std::string Inquiry::place_of(const Suspect& suspect) const {
    if (suspect.function != SiteId::none) {
        const RegionId region = analysis.profile.contexts[suspect.context].enclosing;
        return "in " + function_with_caller(analysis, suspect.function) +
               (region == RegionId::none ? "" : fmt::format(", in region {}", region_name(analysis, region)));
    }
    const bool is_scattered = suspect.largest_part * 2 < suspect.time;
    return (is_scattered ? "in many places, the most " : "") + stretch_name(analysis, suspect.context);
}

std::string Inquiry::seconds(Ticks time) const { return seconds_label(analysis.definitions.timeline.seconds(time)); }

Ticks Inquiry::run_time_of(WorldRank rank) const { return analysis.runs[main_threads_[rank]].length(); }

double Inquiry::share_of_their_time(const Leaders& losers) const {
    Ticks whole;
    for (const WorldRank rank : losers.ranks) whole += run_time_of(rank);
    return ratio(losers.time, std::max(whole, losers.time));
}

std::string Inquiry::cost(const Leaders& losers) const {
    const bool is_one = losers.ranks.size() <= 1;
    return fmt::format("{}{} ({} of {} time)", seconds({losers.time.value / std::max<size_t>(losers.ranks.size(), 1)}),
                       is_one ? "" : " each", percent_label(share_of_their_time(losers)), is_one ? "its" : "their");
}

Finding Inquiry::start(const char* cause, const Suspect& suspect) const {
    const Leaders losers = leaders_of(suspect.times);
    Finding finding{.cause = cause, .origin = losers.first, .cause_site = suspect.function, .kind = cause};
    if (suspect.function != SiteId::none) {
        finding.cause_function = function_label(analysis.definitions, suspect.function);
    } else if (suspect.context != ContextId::none) {
        finding.cause_function = region_name(analysis, analysis.profile.contexts[suspect.context].enclosing);
        finding.cause_site = analysis.profile.contexts[suspect.context].site;
    }
    finding.time = losers.time;
    finding.share = share_of_their_time(losers);
    finding.context = suspect.context;
    finding.rank = losers.first;
    if (main_threads_.contains(losers.first)) {
        const Run& run = analysis.runs[main_threads_[losers.first]];
        finding.worst = {main_threads_[losers.first], run.begin, run.end};
    }
    return finding;
}

bool Inquiry::is_worth_a_finding(Ticks gain) const {
    constexpr double least_share_of_the_run = 0.05;
    return ratio(gain, run_time) >= least_share_of_the_run;
}

Ticks Inquiry::predict_gain(const Changes& changes) const {
    const std::vector<double> gains = analysis.schedule.replay(analysis.profile, changes);
    Ticks end;
    for (const LocationId location : main_threads_) {
        if (analysis.includes(location)) end = std::max(end, analysis.runs[location].end);
    }
    auto gain = static_cast<double>(run_time.value);
    for (const LocationId location : main_threads_) {
        const Run& run = analysis.runs[location];
        if (analysis.includes(location) && run.has_events)
            gain = std::min(gain, gains[raw(location)] + static_cast<double>((end - run.end).value));
    }
    return scaled(Ticks{1}, std::max(gain, 0.0));
}

void Inquiry::add_waiting(Finding& finding, const Suspect& suspect) {
    Charge sum;
    Ticks most;
    LocationId culprit = LocationId::none;
    for (const auto& [id, change] : suspect.changes) {
        const auto& charges = change.call < 1 ? analysis.charges.of_calls : analysis.charges.of_stretches;
        const auto found = charges.find(id);
        if (found == charges.end() || (change.stretch >= 1 && change.call >= 1 && !change.evened)) continue;
        const Charge& charge = found->second;
        sum.time += charge.time;
        sum.in_finalize += charge.in_finalize;
        sum.mostly.add(charge.mostly.value, charge.with_finalize());
        if (charge.with_finalize() <= most) continue;
        most = charge.with_finalize();
        sum.longest = charge.longest;
        culprit = analysis.profile[id].location;
    }
    explained_waiting += sum.time;
    // Time in MPI and without a CPU is lost where it is spent.
    if (!is_worth_a_finding(sum.with_finalize()) || finding.kind == "transfer" || finding.cause == "descheduled")
        return;

    const Charge::Wait& wait = sum.mostly.value;
    RankTimes waited;
    Ticks at_that_call;
    for (const Row* row : analysis.rows) {
        if (row->context != wait.waiting) continue;
        waited[analysis.rank(row->location)] += row->waiting;
        at_that_call += row->waiting;
    }
    Leaders waiters = leaders_of(waited);
    if (waiters.ranks.empty()) return;
    waiters.time = sum.with_finalize();
    const double part = ratio(at_that_call, waiters.time);
    finding.sentences.push_back(fmt::format("That makes {} wait {}{}, {}in {}.", ranks_label(waiters.ranks),
                                            seconds(waiters.time), waiters.ranks.size() == 1 ? "" : " in all",
                                            part > 0.5 ? "mostly " : "among other calls ",
                                            call_name(analysis, wait.waiting)));
    finding.kind = wait_key(wait.kind);
    finding.time = waiters.time;
    finding.share = share_of_their_time(waiters);
    finding.context = wait.waiting;
    finding.rank = waiters.first;
    finding.culprit_context = wait.causing;
    finding.culprit = finding.origin;
    finding.worst_culprit = culprit;
    if (sum.longest.location != LocationId::none) finding.worst = sum.longest;
}

bool Inquiry::conclude(Finding finding, const Suspect& suspect, std::string_view remedy) {
    if (!is_worth_a_finding(suspect.time)) return false;
    const Ticks gain = predict_gain(suspect.changes);
    if (!is_worth_a_finding(gain)) return false;
    add_waiting(finding, suspect);
    add_with_gain(std::move(finding), gain, remedy);
    return true;
}

void Inquiry::add_with_gain(Finding finding, Ticks gain, std::string_view remedy) {
    finding.gain = finding.weight = gain;

    finding.sentences.push_back(fmt::format("{}, {} would take about {} less ({} of its time).", remedy,
                                            analysis.with_totals ? "the kept part of the run" : "the run",
                                            seconds(gain), percent_label(ratio(gain, run_time))));
    findings.push_back(std::move(finding));
}

}  // namespace commtrail::report
