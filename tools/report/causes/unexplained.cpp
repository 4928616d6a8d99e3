// Lost time whose cause the trace does not show: calls that never return, and waiting that no finding accounts for.
#include "tools/report/causes/inquiry.hpp"

namespace commtrail::report {

using namespace analysis;

void find_unfinished_calls(Inquiry& inquiry) {
    const Analysis& analysis = inquiry.analysis;
    std::map<ContextId, std::vector<const UnfinishedCall*>> by_site;
    for (const UnfinishedCall& call : analysis.unfinished)
        by_site[analysis.profile.contexts[call.context].call_site].push_back(&call);
    for (const auto& [site, calls] : by_site) {
        Leaders stuck;
        const UnfinishedCall* longest = calls.front();
        for (const UnfinishedCall* call : calls) {
            stuck.ranks.push_back(analysis.rank(call->location));
            stuck.time += call->length();
            if (call->length() > longest->length()) longest = call;
        }
        std::sort(stuck.ranks.begin(), stuck.ranks.end());
        stuck.ranks.erase(std::unique(stuck.ranks.begin(), stuck.ranks.end()), stuck.ranks.end());
        inquiry.findings.push_back(
            {.cause = "unknown",
             .sentences = {fmt::format("R{} {} still in {} when the trace ends, after {}.",
                                       ranks_label(stuck.ranks).substr(1), stuck.ranks.size() == 1 ? "is" : "are",
                                       call_name(analysis, longest->context), inquiry.cost(stuck))},
             .weight = longest->length(),
             .kind = "unfinished",
             .time = stuck.time,
             .share = inquiry.share_of_their_time(stuck),
             .context = longest->context,
             .rank = analysis.rank(longest->location),
             .worst = *longest});
    }
}

void find_unexplained_waiting(Inquiry& inquiry) {
    constexpr double least_share_of_all_time = 0.15;
    const Analysis& analysis = inquiry.analysis;
    const WaitCause* largest = nullptr;
    RankTimes waited;
    Ticks waiting;
    for (const WaitCause& cause : analysis.waits.causes) {
        for (const auto& [rank, time] : cause.waiters) waited[rank] += time;
        waiting += cause.time;
        if (largest == nullptr || cause.time > largest->time) largest = &cause;
    }
    const Ticks left = without(waiting, inquiry.explained_waiting);
    const double share = ratio(left, inquiry.run_time * inquiry.ranks_in_scope);
    if (largest == nullptr || share < least_share_of_all_time) return;

    // The worst that it can do is to hold up all ranks in turn. It comes after any cause that gains half as much.
    Finding finding{.cause = "unknown", .weight = scaled(inquiry.run_time, share / 2), .kind = wait_key(largest->kind)};
    finding.sentences = {
        fmt::format("Waiting of {} in all ({} of the ranks' time) is unexplained: no one change would save much of it.",
                    inquiry.seconds(left), percent_label(share)),
        fmt::format("The longest waiting is in {}, for {}.", call_name(analysis, largest->waiting),
                    ranks_label(leaders_of(largest->culprits).ranks))};
    finding.time = left;
    finding.share = share;
    finding.context = largest->waiting;
    finding.rank = leaders_of(waited).first;
    finding.culprit_context = largest->causing;
    finding.culprit = leaders_of(largest->culprits).first;
    finding.worst = largest->longest;
    finding.worst_culprit = largest->longest_culprit;
    inquiry.findings.push_back(std::move(finding));
}

}  // namespace commtrail::report
