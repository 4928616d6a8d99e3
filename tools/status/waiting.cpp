#include "tools/status/waiting.hpp"

#include <algorithm>

#include "output/base/labels.hpp"
#include "tools/status/partners.hpp"

namespace commtrail {
namespace {

using Needs = WaitGraph::Needs;
using Awaiteds = std::vector<const Awaited*>;

/// A message that has a partner is taken to get across in this time.
constexpr double transfer_seconds = 5;

/// The ranks that block a thread. For a call with several needs, the journal does not tell which are already met.
struct Blockers {
    Awaiteds sure{};    ///< It waits for each of these.
    Awaiteds likely{};  ///< If `sure` is empty, it waits for at least one of these.
    bool is_in_doubt = false;
};

/// A wildcard that took its message first might take the one that another receive of the call has got.
std::vector<Need> narrowest_first(std::vector<Need> needs) {
    std::stable_sort(needs.begin(), needs.end(), [](const Need& a, const Need& b) {
        return std::pair(a.peer == Rank::any, a.tag == Tag::any) < std::pair(b.peer == Rank::any, b.tag == Tag::any);
    });
    return needs;
}

Blockers blockers_of(const ThreadTail& tail, const ThreadStatus& status, const Tails& tails, Partners& partners) {
    const WorldRank rank = tail.location.rank;
    const bool is_recent = status.seconds < transfer_seconds;
    Blockers blockers;
    Partners::Claims claims;
    bool has_unknown = false;
    bool has_met = false;
    bool has_open = false;
    for (const Need& need : narrowest_first(tail.needs)) {
        // A dead job may have been stopped inside a call that was about to return: a buffered send, or a receive
        // whose message had arrived.
        const bool may_be_passing =
            !status.alive && (need.may_buffer ||
                              (need.kind == Need::Kind::receive && is_recent && partners.may_have_backlog(need, rank)));
        has_unknown |= need.kind == Need::Kind::unknown || (may_be_passing && tail.any_will_do);
        const Awaited* awaited = partners.of(need, rank, claims);
        if (!may_be_passing) (awaited == nullptr ? has_met : has_open) = true;
        if (awaited == nullptr) continue;
        const bool is_exact = need.kind == Need::Kind::receive && !awaited->is_wildcard && tails.is_whole(rank) &&
                              tails.is_whole(awaited->ranks[0]);
        (!tail.any_will_do && (is_exact || awaited->needs_all) ? blockers.sure : blockers.likely).push_back(awaited);
    }
    // A need that seems met may be a large message on its way, and then be all that the call waits for.
    const bool may_go_on = has_met && (!status.alive || is_recent || tail.any_will_do);
    blockers.is_in_doubt = blockers.sure.empty() && (!has_open || has_unknown || may_go_on);
    if (!has_open) blockers.likely.clear();
    return blockers;
}

void describe(Awaiteds all, ThreadStatus& status) {
    if (all.empty()) return;
    std::sort(all.begin(), all.end(), [](const Awaited* a, const Awaited* b) {
        return std::pair(a->ranks.size(), a->node) > std::pair(b->ranks.size(), b->node);
    });
    all.erase(std::unique(all.begin(), all.end()), all.end());
    // Thousands of threads may each wait for thousands of ranks, so the largest set is copied only if it must grow.
    const Awaited& largest = *all.front();
    std::vector<WorldRank> joined;
    for (const Awaited* other : std::span(all).subspan(1)) {
        std::copy_if(other->ranks.begin(), other->ranks.end(), std::back_inserter(joined), [&](WorldRank rank) {
            return !std::binary_search(largest.ranks.begin(), largest.ranks.end(), rank);
        });
    }
    if (!joined.empty()) joined.insert(joined.end(), largest.ranks.begin(), largest.ranks.end());
    std::sort(joined.begin(), joined.end());
    joined.erase(std::unique(joined.begin(), joined.end()), joined.end());
    const std::vector<WorldRank>& ranks = joined.empty() ? largest.ranks : joined;
    for (size_t i = 0; i < std::min(ranks.size(), ThreadStatus::most_listed); ++i)
        status.waits_for.push_back(raw(ranks[i]));
    status.waits_for_label =
        (largest.is_wildcard ? "any of " : "") + (joined.empty() ? largest.label : ranks_label(joined));
}

}  // namespace

void find_waiting(const JournalTrace& trace, const Tails& tails, Status& status) {
    WaitGraph graph;
    Partners partners(trace, tails, graph);
    for (size_t i = 0; i < tails.threads.size(); ++i) {
        const ThreadTail& tail = tails.threads[i];
        ThreadStatus& shown = status.threads[i];
        if (tail.activity == Activity::finished) continue;
        const Blockers blockers =
            tail.waits() ? blockers_of(tail, shown, tails, partners) : Blockers{.is_in_doubt = true};
        const Awaiteds& awaiteds = blockers.sure.empty() ? blockers.likely : blockers.sure;
        describe(awaiteds, shown);
        // A rank that has crashed early in a call was not waiting in it.
        const bool has_settled = shown.seconds >= settling_seconds || (!shown.alive && shown.signal.empty());
        const bool is_held = !blockers.is_in_doubt && tail.only_waits && has_settled;
        const WaitGraph::Node thread = graph.add(is_held && blockers.sure.empty() ? Needs::any : Needs::all);
        graph.wait(static_cast<WaitGraph::Node>(shown.rank), thread);
        if (!is_held) continue;
        for (const Awaited* awaited : awaiteds) graph.wait(thread, awaited->node);
    }

    const WaitGraph::Solution solution = graph.solve();
    const size_t ranks = trace.definitions().processes.size();
    for (WaitGraph::Node rank = 0; rank < ranks; ++rank) {
        const journal::PlacedJournal* process = trace.process(static_cast<WorldRank>(rank));
        if (!solution.stuck[rank] || process->journal.identity().finished) continue;
        // Without a cycle, they wait for ranks that have finished.
        (solution.core[rank] || solution.cycle.empty() ? status.deadlock : status.blocked)
            .push_back(static_cast<int32_t>(rank));
    }
    for (const WaitGraph::Node node : solution.cycle) {
        if (node < ranks) status.cycle.push_back(static_cast<int32_t>(node));
    }
}

}  // namespace commtrail
