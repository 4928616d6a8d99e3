#include "tools/report/causes/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

std::string Finding::text() const { return fmt::to_string(fmt::join(sentences, " ")); }

Leaders leaders_of(const RankTimes& times) {
    Leaders leaders;
    Ticks most;
    for (const auto& [rank, time] : times) {
        if (time > most || (time == most && rank < leaders.first)) std::tie(leaders.first, most) = std::tie(rank, time);
    }
    for (const auto& [rank, time] : times) {
        if (time == Ticks{} || time * 4 < most) continue;
        leaders.ranks.push_back(rank);
        leaders.time += time;
    }
    std::sort(leaders.ranks.begin(), leaders.ranks.end());
    return leaders;
}

bool keeps_too_little(const Analysis& analysis) {
    const Timeline& clock = analysis.definitions.timeline;
    const Ticks kept = without(clock.end, analysis.scope.from);
    return analysis.with_totals && clock.seconds(kept) < 1 && kept * 2 < clock.end - clock.begin;
}

std::vector<Finding> find_findings(const Analysis& analysis, const analysis::Activities& activities,
                                   const std::vector<analysis::RankSummary>& ranks) {
    constexpr size_t most_findings = 5;
    Inquiry inquiry(analysis, activities, ranks);
    find_unfinished_calls(inquiry);
    if (keeps_too_little(analysis)) return std::move(inquiry.findings);
    // The last two look at what the others have found.
    for (const auto find : {find_shared_cpus, find_sleep_and_io, find_uneven_computation, find_idle_threads,
                            find_time_in_mpi, find_slow_steps, find_unexplained_waiting})
        find(inquiry);
    std::vector<Finding> findings = std::move(inquiry.findings);
    std::stable_sort(findings.begin(), findings.end(),
                     [](const auto& a, const auto& b) { return a.weight > b.weight; });
    findings.resize(std::min(findings.size(), most_findings));
    return findings;
}

}  // namespace commtrail::report
