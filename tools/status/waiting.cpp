#include "tools/status/waiting.hpp"

#include <algorithm>

#include "output/labels.hpp"
#include "tools/status/wait_graph.hpp"

namespace commtrail {
namespace {

using Node = WaitGraph::Node;
using Needs = WaitGraph::Needs;

/// The ranks that a need waits for, as a node of the graph.
struct Awaited {
    Node node = 0;
    std::vector<WorldRank> ranks{};
    bool is_wildcard = false;
};

class Analysis {
public:
    Analysis(const JournalTrace& trace, Tails tails)
        : trace_(trace), definitions_(trace.definitions()), tails_(std::move(tails)), unreceived_(tails_.in_flight) {
        // The first nodes are the ranks. A rank proceeds if any of its threads does.
        definitions_.processes.for_each([&](WorldRank rank, const Process&) {
            ranks_.add({graph_.add(Needs::any), {rank}});
        });
        posted_.resize(ranks_.size());
        ranks_.for_each([&](WorldRank rank, const Awaited&) { read_board(rank); });
        for (const ThreadTail& tail : tails_.threads) {
            if (tail.activity != Activity::in_call && tail.activity != Activity::polling) continue;
            posted_[tail.location.rank].insert(posted_[tail.location.rank].end(), tail.needs.begin(), tail.needs.end());
        }
    }

    void run(Status& status) {
        for (size_t i = 0; i < tails_.threads.size(); ++i) add_thread(tails_.threads[i], status.threads[i]);
        const WaitGraph::Verdict verdict = graph_.solve();
        for (Node rank = 0; rank < ranks_.size(); ++rank) {
            const journal::PlacedJournal* process = trace_.process(static_cast<WorldRank>(rank));
            if (!verdict.stuck[rank] || process->journal.identity().finished) continue;
            // Without a cycle, they wait for ranks that have finished.
            (verdict.core[rank] || verdict.cycle.empty() ? status.deadlock : status.blocked)
                .push_back(static_cast<int32_t>(rank));
        }
        for (const Node node : verdict.cycle) {
            if (node < ranks_.size()) status.cycle.push_back(static_cast<int32_t>(node));
        }
    }

private:
    void read_board(WorldRank rank) {
        const journal::PlacedJournal* process = trace_.process(rank);
        if (process == nullptr) return;
        for (const journal::Notice& notice : process->journal.board) {
            if (notice.kind == journal::Notice::Kind::comm)
                collectives_[{process->ids(notice.comm), rank}] = notice.collectives;
            if (notice.active) posted_[rank].push_back(need_of(notice, *process));
        }
    }

    bool accepts(const Need& receive, const Channel& channel) const {
        return receive.kind == Need::Kind::receive && receive.comm == channel.comm &&
               (receive.tag == Tag::any || receive.tag == channel.tag) &&
               (receive.peer == Rank::any ||
                definitions_.world_rank(receive.comm, channel.to, receive.peer) == channel.from);
    }

    bool is_read_whole(WorldRank rank) const { return tails_.read_from[rank] == Ticks{}; }

    const Awaited* rank_at(CommId comm, WorldRank rank, Rank peer) const {
        const WorldRank other = definitions_.world_rank(comm, rank, peer);
        return ranks_.contains(other) ? &ranks_[other] : nullptr;
    }

    // Each of these returns null if nothing is known to hold the need up.

    const Awaited* sender_for(const Need& need, WorldRank rank) {
        const Awaited* named = rank_at(need.comm, rank, need.peer);
        auto next =
            unreceived_.lower_bound({rank, need.comm, named != nullptr ? named->ranks[0] : WorldRank::none, Tag::any});
        for (; next != unreceived_.end() && next->first.to == rank && next->first.comm == need.comm; ++next) {
            if (!accepts(need, next->first)) continue;
            if (--next->second == 0) unreceived_.erase(next);
            return nullptr;
        }
        const Group* peers = definitions_.peers(need.comm, rank);
        if (need.peer != Rank::any || peers == nullptr) return need.peer == Rank::any ? &ranks_[rank] : named;
        const auto [known, is_new] = wildcards_.try_emplace(peers);
        if (is_new) known->second = {node_for(peers->members(), Needs::any), peers->members(), true};
        return &known->second;
    }

    const Awaited* receiver_for(const Need& need, WorldRank rank) const {
        const Awaited* receiver = rank_at(need.comm, rank, need.peer);
        if (receiver == nullptr) return nullptr;
        const Channel channel{receiver->ranks[0], need.comm, rank, need.tag};
        const std::vector<Need>& posted = posted_[channel.to];
        const bool is_expected =
            std::any_of(posted.begin(), posted.end(), [&](const Need& each) { return accepts(each, channel); });
        // A sender that has long been in its call has not been answered, whatever the receiver did before its tail.
        const bool is_received =
            !tails_.in_flight.contains(channel) && (is_read_whole(channel.to) || !trace_.is_live());
        return is_expected || is_received ? nullptr : receiver;
    }

    bool has_arrived(WorldRank member, const Need& need) const {
        const auto count = collectives_.find({need.comm, member});
        if (count == collectives_.end()) return true;
        // One that has come with another operation is waiting too, and for ever.
        const auto differs = [&](const Need& other) {
            return other.kind == Need::Kind::collective && other.comm == need.comm && other.number == need.number &&
                   other.operation != need.operation;
        };
        return count->second >= need.number && std::none_of(posted_[member].begin(), posted_[member].end(), differs);
    }

    const Awaited* absentees_of(const Need& need, WorldRank rank) {
        if (need.number == 0 || definitions_.comms[need.comm].is_self()) return nullptr;
        const auto [known, is_new] = absentees_.try_emplace({need.comm, need.number, need.operation});
        Awaited& absent = known->second;
        if (is_new) {
            absent.ranks = definitions_.members(need.comm, rank);
            std::erase_if(absent.ranks, [&](WorldRank member) { return has_arrived(member, need); });
            std::sort(absent.ranks.begin(), absent.ranks.end());
            absent.node = node_for(absent.ranks, need.needs_all ? Needs::all : Needs::any);
        }
        return absent.ranks.empty() ? nullptr : &absent;
    }

    Node node_for(const std::vector<WorldRank>& ranks, Needs needs) {
        const Node node = graph_.add(needs);
        for (const WorldRank rank : ranks) graph_.wait(node, ranks_[rank].node);
        return node;
    }

    /// A call with several needs does not tell which are met, so only some are sure to be open.
    bool is_surely_open(const Need& need, WorldRank rank, const Awaited& awaited) const {
        if (need.kind != Need::Kind::receive) return need.kind == Need::Kind::collective && need.needs_all;
        return is_read_whole(rank) && !awaited.is_wildcard && is_read_whole(awaited.ranks[0]);
    }

    void add_thread(const ThreadTail& tail, ThreadStatus& status) {
        if (tail.activity == Activity::finished) return;
        const WorldRank rank = tail.location.rank;
        const bool waits = tail.activity == Activity::in_call || tail.activity == Activity::polling;
        std::vector<const Awaited*> sure;
        std::vector<const Awaited*> likely;
        bool has_unknown = false;
        bool has_met = false;
        for (const Need& need : waits ? std::span<const Need>(tail.needs) : std::span<const Need>()) {
            // A dead job was stopped at some instant, and a buffered send takes an instant too.
            const bool is_unknown = need.kind == Need::Kind::unknown || (need.may_buffer && !status.alive);
            const Awaited* awaited = is_unknown                         ? nullptr
                                     : need.kind == Need::Kind::receive ? sender_for(need, rank)
                                     : need.kind == Need::Kind::send    ? receiver_for(need, rank)
                                                                        : absentees_of(need, rank);
            has_unknown = has_unknown || is_unknown;
            has_met = has_met || awaited == nullptr;
            if (awaited != nullptr)
                (!tail.any_will_do && is_surely_open(need, rank, *awaited) ? sure : likely).push_back(awaited);
        }
        describe(sure.empty() ? likely : sure, status);
        // A need that seems met may be a large message on its way, and then be all that the call waits for.
        const bool may_be_transferring = has_met && (!status.alive || status.seconds < transfer_seconds);
        const bool is_in_doubt =
            sure.empty() && (likely.empty() || has_unknown || may_be_transferring || (tail.any_will_do && has_met));
        const bool is_settled = tail.only_waits && (!status.alive || status.seconds >= settling_seconds);
        const bool is_held = is_settled && !is_in_doubt;
        const Node thread = graph_.add(is_held && sure.empty() ? Needs::any : Needs::all);
        graph_.wait(ranks_[rank].node, thread);
        if (!is_held) return;
        for (const Awaited* awaited : sure.empty() ? likely : sure) graph_.wait(thread, awaited->node);
    }

    static void describe(const std::vector<const Awaited*>& all, ThreadStatus& status) {
        if (all.empty()) return;
        std::vector<WorldRank> joined;
        for (size_t i = 0; all.size() > 1 && i < all.size(); ++i) {
            if (i == 0 || all[i] != all[i - 1]) joined.insert(joined.end(), all[i]->ranks.begin(), all[i]->ranks.end());
        }
        std::sort(joined.begin(), joined.end());
        joined.erase(std::unique(joined.begin(), joined.end()), joined.end());
        const std::vector<WorldRank>& ranks = all.size() > 1 ? joined : all[0]->ranks;
        for (size_t i = 0; i < std::min(ranks.size(), ThreadStatus::most_listed); ++i)
            status.waits_for.push_back(raw(ranks[i]));
        status.waits_for_label = (all[0]->is_wildcard ? "any of " : "") + ranks_label(ranks);
    }

    static constexpr double transfer_seconds = 5;

    const JournalTrace& trace_;
    const Definitions& definitions_;
    Tails tails_;
    std::map<Channel, uint64_t> unreceived_;  ///< In flight, and not yet counted for a need.
    WaitGraph graph_;
    Table<WorldRank, Awaited> ranks_;
    Table<WorldRank, std::vector<Need>> posted_;
    std::map<std::pair<CommId, WorldRank>, uint64_t> collectives_;
    std::map<const Group*, Awaited> wildcards_;
    std::map<std::tuple<CommId, uint64_t, Operation>, Awaited> absentees_;
};

}  // namespace

void find_waiting(const JournalTrace& trace, Tails tails, Status& status) {
    Analysis(trace, std::move(tails)).run(status);
}

}  // namespace commtrail
