#include "tools/status/waiting.hpp"

#include <algorithm>
#include <array>

#include "output/base/labels.hpp"
#include "tools/status/need_labels.hpp"
#include "tools/status/partners.hpp"
#include "tools/status/prospects.hpp"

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
    bool is_guess = false;
    // For the user.
    std::vector<Need> open{};  ///< The needs that can still be open,
    Awaiteds partners{};       ///< and whom those wait for.
};

/// Why a thread that seems to be held may go on all the same.
enum class Doubt : uint8_t { polls, guess, file, blocked_thread, unseen_thread, none };
constexpr std::array<const char*, raw(Doubt::none)> doubt_sentences{
    "a polling loop may have a time-out", "the journal does not show which ranks a one-sided call waits for",
    "a call on a file may be waiting for the file system", "another thread is blocked, and may wake and call MPI",
    "the samples do not show whether another thread may still call MPI"};

/// What a thread adds to the graph.
struct Hold {
    WorldRank rank = WorldRank::none;
    bool is_held = false;
    Doubt doubt = Doubt::none;
    Needs needs = Needs::any;  ///< Of none, it never proceeds.
    Awaiteds awaiteds{};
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
    std::vector<Need> unlikely;
    for (const Need& need : narrowest_first(tail.needs)) {
        // A dead job may have been stopped inside a call that was about to return: a buffered send, or a receive
        // whose message had arrived.
        const bool may_be_passing =
            !status.alive && (need.may_buffer ||
                              (need.kind == Need::Kind::receive && is_recent && partners.may_have_backlog(need, rank)));
        has_unknown |= need.kind == Need::Kind::unknown || (may_be_passing && tail.any_will_do);
        const Outlook outlook = partners.of(need, rank, claims);
        const Awaited* awaited = outlook.blocker;
        blockers.is_guess |= outlook.is_guess;
        const bool is_small = need.may_buffer && need.sent_at != Ticks{};
        const bool is_blocked = awaited != nullptr && !outlook.seems_met && !is_small && !may_be_passing;
        const Awaited* partner = is_blocked ? awaited : outlook.idle_partner;
        if (partner != nullptr) blockers.partners.push_back(partner);
        if (partner != nullptr || (need.kind == Need::Kind::unknown && need.comm == CommId::none))
            blockers.open.push_back(need);
        if (awaited != nullptr && !is_blocked) unlikely.push_back(need);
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
    if (blockers.open.empty() && has_open) {
        blockers.open = std::move(unlikely);
        blockers.partners = blockers.likely;
        blockers.partners.insert(blockers.partners.end(), blockers.sure.begin(), blockers.sure.end());
    }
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
    if (!joined.empty()) std::ranges::copy(largest.ranks, std::back_inserter(joined));
    std::sort(joined.begin(), joined.end());
    joined.erase(std::unique(joined.begin(), joined.end()), joined.end());
    const std::vector<WorldRank>& ranks = joined.empty() ? largest.ranks : joined;
    for (size_t i = 0; i < std::min(ranks.size(), ThreadStatus::most_listed); ++i)
        status.waits_for.push_back(raw(ranks[i]));
    status.waits_for_label =
        (largest.is_wildcard ? "any of " : "") + (joined.empty() ? largest.label : ranks_label(joined));
}

/// Where a call waits for several things, its first one may long be over.
void describe_open_needs(const Definitions& definitions, const std::vector<Need>& open, ThreadStatus& status) {
    status.open_count = open.size();
    for (size_t i = 0; i < std::min(open.size(), ThreadStatus::most_listed); ++i)
        status.open_requests.push_back(describe_need(definitions, open[i], WorldRank{status.rank}));
    show_arguments(open.empty() ? OpenRequest{} : status.open_requests.front(), status);
}

Hold hold_of(const ThreadTail& tail, const ThreadStatus& shown, const Blockers& blockers, Prospect prospect) {
    const auto is_on = [&](journal::OpenHandle::Kind kind) {
        return std::ranges::any_of(tail.needs, [&](const Need& need) { return need.object.kind == kind; });
    };
    const bool is_on_file = is_on(journal::OpenHandle::Kind::file);
    // A rank that has crashed early in a call was not waiting in it. Calls on windows and files need not wait at all.
    const bool has_settled =
        shown.seconds >= settling_seconds ||
        (!shown.alive && shown.signal.empty() && !is_on_file && !is_on(journal::OpenHandle::Kind::window));
    Hold hold{tail.location.rank};
    hold.is_held =
        !blockers.is_in_doubt && tail.only_waits && has_settled && !(is_on_file && prospect == Prospect::active);
    hold.needs = blockers.sure.empty() ? Needs::any : Needs::all;
    hold.awaiteds = blockers.sure.empty() ? blockers.likely : blockers.sure;
    // The I/O of a request is done by threads of its own.
    if (is_on_file && (prospect == Prospect::unknown || !tail.needs.front().blocks)) hold.doubt = Doubt::file;
    if (blockers.is_guess) hold.doubt = Doubt::guess;
    if (tail.activity == Activity::polling) hold.doubt = Doubt::polls;
    return hold;
}

struct Deadlock {
    std::vector<int32_t> ranks;
    std::vector<int32_t> cycle;
    std::vector<int32_t> blocked;
};

/// With `must_be_certain`, a thread about which there is a doubt counts as able to proceed.
Deadlock solve(const JournalTrace& trace, WaitGraph graph, const std::vector<Hold>& holds, bool must_be_certain) {
    for (const Hold& hold : holds) {
        const bool is_held = hold.is_held && (hold.doubt == Doubt::none || !must_be_certain);
        const WaitGraph::Node thread = graph.add(is_held ? hold.needs : Needs::all);
        graph.wait(static_cast<WaitGraph::Node>(hold.rank), thread);
        if (!is_held) continue;
        for (const Awaited* awaited : hold.awaiteds) graph.wait(thread, awaited->node);
    }

    const WaitGraph::Solution solution = graph.solve();
    const size_t ranks = trace.definitions().processes.size();
    Deadlock deadlock;
    for (WaitGraph::Node rank = 0; rank < ranks; ++rank) {
        const journal::PlacedJournal* process = trace.process(static_cast<WorldRank>(rank));
        if (!solution.stuck[rank] || process->journal.identity().finished) continue;
        // Without a cycle, they wait for ranks that have finished.
        (solution.core[rank] || solution.cycle.empty() ? deadlock.ranks : deadlock.blocked)
            .push_back(static_cast<int32_t>(rank));
    }
    for (const WaitGraph::Node node : solution.cycle) {
        if (node < ranks) deadlock.cycle.push_back(static_cast<int32_t>(node));
    }
    return deadlock;
}

void find_deadlock(const JournalTrace& trace, const WaitGraph& graph, const std::vector<Hold>& holds, Status& status) {
    const Deadlock certain = solve(trace, graph, holds, true);
    status.deadlock = certain.ranks;
    status.cycle = certain.cycle;
    status.blocked = certain.blocked;
    if (!certain.ranks.empty()) return;
    const Deadlock probable = solve(trace, graph, holds, false);
    status.probable_deadlock = probable.ranks;
    status.probable_cycle = probable.cycle;
    status.probable_blocked = probable.blocked;
    std::set<Doubt> doubts;
    for (const Hold& hold : holds) {
        if (hold.doubt != Doubt::none && std::ranges::binary_search(probable.ranks, raw(hold.rank)))
            doubts.insert(hold.doubt);
    }
    for (const Doubt doubt : doubts) status.doubts.emplace_back(doubt_sentences.at(raw(doubt)));
}

}  // namespace

void find_waiting(const JournalTrace& trace, const Tails& tails, Status& status) {
    WaitGraph graph;
    Partners partners(trace, tails, graph);
    const Prospects prospects = find_prospects(trace, tails, status);
    std::vector<Hold> holds;
    for (size_t i = 0; i < tails.threads.size(); ++i) {
        const ThreadTail& tail = tails.threads[i];
        ThreadStatus& shown = status.threads[i];
        if (tail.waits()) {
            const Blockers blockers = blockers_of(tail, shown, tails, partners);
            describe(blockers.partners, shown);
            if (tail.needs.size() > 1) describe_open_needs(trace.definitions(), blockers.open, shown);
            holds.push_back(hold_of(tail, shown, blockers, prospects.threads[i]));
        } else if (tail.activity != Activity::finished) {
            const bool is_blocked = tail.activity == Activity::outside_mpi && prospects.threads[i] <= Prospect::blocked;
            holds.push_back({tail.location.rank, is_blocked, Doubt::blocked_thread});
        }
    }
    prospects.other_threads.for_each([&](WorldRank rank, Prospect prospect) {
        if (prospect == Prospect::none) return;
        holds.push_back({rank, prospect != Prospect::active,
                         prospect == Prospect::blocked ? Doubt::blocked_thread : Doubt::unseen_thread});
    });
    find_deadlock(trace, graph, holds, status);
}

}  // namespace commtrail
