#include "tools/report/findings.hpp"

#include <fmt/core.h>

#include "output/base/labels.hpp"
#include "tools/report/wording.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

using RankTimes = tsl::robin_map<WorldRank, Ticks>;

constexpr size_t most_findings = 5;
constexpr double least_share_of_a_wait = 0.01;
constexpr double least_share_of_other_time = 0.05;

const char* ending(const Leaders& subject) { return subject.ranks.size() == 1 ? "s" : ""; }

class Finder {
public:
    Finder(const Analysis& analysis, const std::vector<RankSummary>& ranks) : analysis_(analysis) {
        for (const RankSummary& rank : ranks) run_times_[rank.rank] = rank.run.length();
    }

    void add_wait(const WaitCause& cause) {
        const Leaders waiters = leaders_of(cause.waiters);
        const Leaders culprits = leaders_of(cause.culprits);
        Finding finding = start(wait_key(cause.kind), waiters, cause.waiting, cause.longest);
        if (finding.share < least_share_of_a_wait) return;
        finding.culprit_context = cause.causing;
        finding.culprit = culprits.first;
        finding.worst_culprit = cause.longest_culprit;
        finding.text = fmt::format("{} wait{} {} in {} {}for {}, which {}", ranks_label(waiters.ranks), ending(waiters),
                                   cost(finding, waiters), call_name(analysis_, cause.waiting),
                                   ratio(culprits.time, cause.time) < 0.9 ? "mostly " : "", ranks_label(culprits.ranks),
                                   lateness(cause, ending(culprits)));
        findings_.push_back(std::move(finding));
    }

    /// Waiting that is spread over so many call sites that the largest findings would not cover half of it.
    void add_scattered(WaitKind kind, const char* what) {
        RankTimes waited;
        const WaitCause* largest = nullptr;
        size_t causes = 0;
        for (const WaitCause& cause : analysis_.waits.causes) {
            if (cause.kind != kind) continue;
            for (const auto& [rank, time] : cause.waiters) waited[rank] += time;
            if (largest == nullptr || cause.time > largest->time) largest = &cause;
            ++causes;
        }
        if (largest == nullptr || largest->time * most_findings * 2 > analysis_.waits.totals[raw(kind)]) return;
        const Leaders waiters = leaders_of(waited);
        Finding finding = start(wait_key(kind), waiters, largest->waiting, largest->longest);
        if (finding.share < least_share_of_a_wait) return;
        finding.text = fmt::format("{} wait{} {} {}, spread over {} pairs of call sites, the most in {}",
                                   ranks_label(waiters.ranks), ending(waiters), cost(finding, waiters), what,
                                   count_label(causes), call_name(analysis_, largest->waiting));
        findings_.push_back(std::move(finding));
    }

    /// Must come before `add_own_time`.
    void add_unfinished() {
        std::map<ContextId, std::vector<const UnfinishedCall*>> by_site;
        for (const UnfinishedCall& call : analysis_.unfinished) {
            by_site[analysis_.profile.contexts[call.context].call_site].push_back(&call);
        }
        for (const auto& [context, calls] : by_site) {
            Leaders stuck;
            const UnfinishedCall* longest = calls.front();
            for (const UnfinishedCall* call : calls) {
                stuck.ranks.push_back(analysis_.rank(call->location));
                stuck.time += call->length();
                unfinished_[context][stuck.ranks.back()] += call->length();
                if (call->length() > longest->length()) longest = call;
            }
            std::sort(stuck.ranks.begin(), stuck.ranks.end());
            stuck.ranks.erase(std::unique(stuck.ranks.begin(), stuck.ranks.end()), stuck.ranks.end());
            stuck.first = analysis_.rank(longest->location);
            Finding finding = start("unfinished", stuck, context, *longest);
            finding.text = fmt::format("{} {} still in {} when the trace ends, after {}", ranks_label(stuck.ranks),
                                       stuck.ranks.size() == 1 ? "is" : "are", call_name(analysis_, context),
                                       cost(finding, stuck));
            findings_.push_back(std::move(finding));
        }
    }

    /// The time of call sites that is not waiting for a late partner.
    void add_own_time() {
        std::map<ContextId, std::vector<const Row*>> by_site;
        for (const Row* row : analysis_.rows) {
            if (row->kind == FunctionKind::user || bounds_run(row->kind)) continue;
            by_site[analysis_.profile.contexts[row->context].call_site].push_back(row);
        }
        for (const auto& [context, rows] : by_site) add_own_time(context, rows);
    }

    std::vector<Finding> most_costly() {
        std::stable_sort(findings_.begin(), findings_.end(),
                         [](const auto& a, const auto& b) { return a.time > b.time; });
        findings_.resize(std::min(findings_.size(), most_findings));
        return std::move(findings_);
    }

private:
    void add_own_time(ContextId context, const std::vector<const Row*>& rows) {
        RankTimes own;
        for (const Row* row : rows) own[analysis_.rank(row->location)] += without(row->time, row->waiting);
        for (const auto& [rank, time] : unfinished_[context]) own[rank] = without(own[rank], time);
        const Leaders spenders = leaders_of(own);
        Row sum = {};
        Stretch worst;
        for (const Row* row : rows) {
            if (!std::binary_search(spenders.ranks.begin(), spenders.ranks.end(), analysis_.rank(row->location)))
                continue;
            sum += *row;
            sum.kind = row->kind;
            sum.polling += row->polling;
            sum.fruitless_polls += row->fruitless_polls;
            if (row->longest >= worst.length())
                worst = {row->location, row->longest_begin, row->longest_begin + row->longest};
        }
        const bool polls = sum.polling * 2 > spenders.time;
        Finding finding = start(polls ? "polling" : is_io(sum.kind) ? "io" : "transfer", spenders, context, worst);
        if (finding.share < least_share_of_other_time) return;
        finding.text = fmt::format("{} spend{} {} in {}{}", ranks_label(spenders.ranks), ending(spenders),
                                   cost(finding, spenders), call_name(analysis_, context), work(sum, polls));
        findings_.push_back(std::move(finding));
    }

    Finding start(const char* kind, const Leaders& losers, ContextId context, const Stretch& worst) {
        Ticks whole;
        for (const WorldRank rank : losers.ranks) whole += run_times_[rank];
        Finding finding{kind, "", losers.time, ratio(losers.time, std::max(whole, losers.time)), context, losers.first};
        finding.worst = worst;
        return finding;
    }

    std::string cost(const Finding& finding, const Leaders& losers) const {
        return fmt::format("{}{} ({})", seconds_label(analysis_.definitions.timeline.seconds(finding.time)),
                           losers.ranks.size() == 1 ? "" : " in all", percent_label(finding.share));
    }

    std::string lateness(const WaitCause& cause, const char* ending) const {
        const bool has_line = analysis_.profile.contexts[cause.causing].site != SiteId::none;
        const auto where = [&](const char* preposition) {
            return has_line ? preposition + site_name(analysis_, cause.causing)
                            : "in " + call_name(analysis_, cause.causing);
        };
        switch (cause.kind) {
            case WaitKind::late_sender: return fmt::format("send{} late {}", ending, where("from "));
            case WaitKind::late_receiver: return fmt::format("receive{} late {}", ending, where("at "));
            case WaitKind::collective: return fmt::format("arrive{} late {}", ending, where("at "));
            default: return fmt::format("come{} late to {}", ending, call_name(analysis_, cause.causing));
        }
    }

    static std::string work(const Row& site, bool polls) {
        if (polls) return fmt::format(", where {} polls find nothing", count_label(site.fruitless_polls));
        const Bytes bytes = is_io(site.kind) ? site.sent + site.received : std::max(site.sent, site.received);
        return fmt::format("{} ({}{})", is_io(site.kind) ? "" : ", beyond any waiting", count_label(site.calls, "call"),
                           bytes == Bytes{} ? "" : ", " + bytes_label(bytes));
    }

    const Analysis& analysis_;
    RankTimes run_times_;
    std::map<ContextId, RankTimes> unfinished_;
    std::vector<Finding> findings_;
};

}  // namespace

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

std::vector<Finding> find_findings(const Analysis& analysis, const std::vector<RankSummary>& ranks) {
    Finder finder(analysis, ranks);
    for (const WaitCause& cause : analysis.waits.causes) finder.add_wait(cause);
    finder.add_scattered(WaitKind::late_sender, "for late senders");
    finder.add_scattered(WaitKind::late_receiver, "for late receivers");
    finder.add_scattered(WaitKind::collective, "in collectives");
    finder.add_scattered(WaitKind::rma, "at RMA synchronisation");
    finder.add_unfinished();
    finder.add_own_time();
    return finder.most_costly();
}

}  // namespace commtrail::report
