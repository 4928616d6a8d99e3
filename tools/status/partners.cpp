#include "tools/status/partners.hpp"

#include <algorithm>
#include <utility>

#include "output/base/labels.hpp"

namespace commtrail {

using Needs = WaitGraph::Needs;

Partners::Partners(const JournalTrace& trace, const Tails& tails, WaitGraph& graph)
    : trace_(trace), definitions_(trace.definitions()), tails_(tails), graph_(graph) {
    definitions_.processes.for_each([&](WorldRank rank, const Process&) {
        // A rank proceeds if any of its threads does.
        ranks_.add({.node = graph_.add(Needs::any), .ranks = {rank}, .label = ranks_label({&rank, 1})});
        const journal::PlacedJournal* process = trace_.process(rank);
        if (process == nullptr) return;
        for (const journal::OpenHandle& entry : process->journal.open_handles) add_entry(entry, *process);
        for (const event::Send& send : tails.histories[rank].large_sends)
            large_sends_.insert({definitions_.world_rank(send.comm, rank, send.to), send.comm, rank, send.tag});
    });
    for (const ThreadTail& tail : tails.threads) {
        if (!tail.waits()) continue;
        in_mpi_.insert(tail.location.rank);
        for (const Need& need : tail.needs) post(need, tail.location.rank);
    }
}

void Partners::add_entry(const journal::OpenHandle& entry, const journal::PlacedJournal& process) {
    using Kind = journal::OpenHandle::Kind;
    if (entry.kind == Kind::comm || entry.kind == Kind::window || entry.kind == Kind::file) {
        collectives_begun_[{object_of(entry, process), process.rank}] = entry.collectives;
    } else if (entry.active || entry.kind == Kind::collective) {
        const Need need = need_of(entry, process, definitions_);
        if (entry.active) post(need, process.rank);
        if (entry.kind == Kind::collective) starts_[{need.object, process.rank, need.number}] = need.starts;
    }
}

void Partners::post(const Need& need, WorldRank rank) {
    if (need.kind == Need::Kind::receive) receives_.insert(envelope_of(need, rank));
    if (need.kind == Need::Kind::collective || need.kind == Need::Kind::finalize)
        open_collectives_[{need.object, rank, need.number}] = need;
}

Channel Partners::envelope_of(const Need& receive, WorldRank rank) const {
    return {rank, receive.comm, definitions_.world_rank(receive.comm, rank, receive.peer), receive.tag};
}

Awaited Partners::awaited(std::vector<WorldRank> ranks, Needs needs) {
    std::erase_if(ranks, [&](WorldRank rank) { return !ranks_.contains(rank); });
    std::sort(ranks.begin(), ranks.end());
    Awaited result{.node = graph_.add(needs), .needs_all = needs == Needs::all, .label = ranks_label(ranks)};
    for (const WorldRank rank : ranks) graph_.wait(result.node, ranks_[rank].node);
    result.ranks = std::move(ranks);
    return result;
}

Awaited* Partners::kept(std::vector<WorldRank> ranks, Needs needs) {
    Awaited& made = kept_.emplace_back(awaited(std::move(ranks), needs));
    return made.ranks.empty() ? nullptr : &made;
}

Outlook Partners::of(const Need& need, WorldRank rank, Claims& claims) {
    if (!definitions_.comms.contains(need.comm)) return {};
    const WindowId window{need.object.id};
    switch (need.kind) {
        case Need::Kind::receive: return sender_for(need, rank, claims);
        case Need::Kind::send: return receiver_for(need, rank);
        case Need::Kind::collective:
        case Need::Kind::finalize: return {absentees_of(need, rank)};
        case Need::Kind::lock: return holders_for(need, rank);
        case Need::Kind::post_for_start: return targets_for_start(need, rank);
        case Need::Kind::post_for_complete: return {kept(windows_.unposted(window, rank), Needs::any)};
        case Need::Kind::complete: return {kept(windows_.incomplete(window, rank), Needs::all)};
        default: return {};
    }
}

Outlook Partners::holders_for(const Need& need, WorldRank rank) {
    const auto [known, is_new] = holders_.try_emplace({need.object, need.peer, need.exclusive});
    if (is_new) known->second = kept(windows_.holders(need), Needs::any);
    const Awaited* holders = known->second;
    const WorldRank target = definitions_.world_rank(need.comm, rank, need.peer);
    const Awaited* idle_target = ranks_.contains(target) && !in_mpi_.contains(target) ? &ranks_[target] : nullptr;
    if (!need.is_deferred) return {holders, holders == nullptr ? idle_target : nullptr};
    // The rank counts as a holder itself. Thousands of them share one set, in which that does no harm.
    if (holders != nullptr && holders->ranks.size() <= ThreadStatus::most_listed) {
        std::vector<WorldRank> others = holders->ranks;
        std::erase(others, rank);
        holders = kept(std::move(others), Needs::any);
    }
    return {.blocker = idle_target == nullptr ? holders : nullptr, .idle_partner = idle_target, .is_guess = true};
}

/// Any member of the window may be in the group of the call.
Outlook Partners::targets_for_start(const Need& need, WorldRank rank) {
    const std::vector<WorldRank> posted = windows_.posted_ahead(WindowId{need.object.id}, rank);
    const Group* group = definitions_.peers(need.comm, rank);
    // The ranks of a large window share one set, so that the graph does not grow with the square of their number.
    const bool is_large = group != nullptr && std::cmp_greater(group->size(), ThreadStatus::most_listed);
    const Awaited*& targets = window_members_[need.object];
    if (targets == nullptr || !is_large) {
        std::vector<WorldRank> members = definitions_.members(need.comm, rank);
        std::erase_if(members, [&](WorldRank member) {
            return !is_large && (member == rank || std::ranges::binary_search(posted, member));
        });
        Awaited* made = kept(std::move(members), Needs::any);
        if (made != nullptr && made->ranks.size() > 1) made->label = "some of " + made->label;
        targets = made;
    }
    return {.blocker = targets, .is_guess = !posted.empty()};
}

/// Whether `channel` leads to the receiver of `wanted`, from a source that it takes.
static bool is_towards(const Channel& channel, const Channel& wanted) {
    return channel.to == wanted.to && channel.comm == wanted.comm &&
           (wanted.from == WorldRank::none || channel.from == wanted.from);
}

bool Partners::may_have_backlog(const Need& receive, WorldRank rank) const {
    Channel wanted = envelope_of(receive, rank);
    wanted.tag = Tag::any;
    const auto next = tails_.in_flight.backlogs.lower_bound(wanted);
    return next != tails_.in_flight.backlogs.end() && is_towards(*next, wanted);
}

Outlook Partners::sender_for(const Need& need, WorldRank rank, Claims& claims) {
    const Channel wanted = envelope_of(need, rank);
    const std::map<Channel, uint64_t>& in_flight = tails_.in_flight.counts;
    for (auto next = in_flight.lower_bound(wanted); next != in_flight.end() && is_towards(next->first, wanted);
         ++next) {
        const auto& [channel, messages] = *next;
        if ((need.tag != Tag::any && need.tag != channel.tag) || claims[channel] == messages) continue;
        ++claims[channel];
        const bool is_idle = large_sends_.contains(channel) && !in_mpi_.contains(channel.from);
        return {.idle_partner = is_idle ? &ranks_[channel.from] : nullptr};
    }
    if (need.peer != Rank::any) return {ranks_.contains(wanted.from) ? &ranks_[wanted.from] : nullptr};
    const Group* peers = definitions_.peers(need.comm, rank);
    if (peers == nullptr) return {&ranks_[rank]};
    const auto [known, is_new] = wildcards_.try_emplace(peers);
    if (is_new) {
        known->second = awaited(peers->members(), Needs::any);
        known->second.is_wildcard = true;
    }
    return {&known->second};
}

Outlook Partners::receiver_for(const Need& need, WorldRank rank) const {
    const Channel channel{definitions_.world_rank(need.comm, rank, need.peer), need.comm, rank, need.tag};
    if (!ranks_.contains(channel.to)) return {};
    const InFlight& in_flight = tails_.in_flight;
    const bool is_counted = in_flight.counts.contains(channel);
    // A live sender that has long been in its call is still unmatched, even if older receives were not read.
    if (!is_counted && ((tails_.is_whole(channel.to) && tails_.is_whole(rank)) || !is_live_)) return {};
    const bool seems_met =
        !is_counted && need.sent_at > std::max(in_flight.known_from[channel.to], in_flight.known_from[rank]);
    for (const WorldRank from : {rank, WorldRank::none}) {
        for (const Tag tag : {need.tag, Tag::any}) {
            if (!receives_.contains({channel.to, need.comm, from, tag})) continue;
            const bool is_idle = !seems_met && !need.may_buffer && !in_mpi_.contains(channel.to);
            return {.idle_partner = is_idle ? &ranks_[channel.to] : nullptr};
        }
    }
    return {.blocker = &ranks_[channel.to], .seems_met = seems_met};
}

/// Freeing takes a communicator's count out of the table of open handles, so the journals have to tell.
bool Partners::has_freed_without(WorldRank member, const Need& need, WorldRank waiter) const {
    if (!need.blocks || need.signature.operation == Operation::destroy_handle) return false;
    if (need.object.kind != journal::OpenHandle::Kind::comm) return false;
    if (!tails_.is_whole(member) || !tails_.is_whole(waiter)) return false;
    const auto seen_on = [&](WorldRank rank) {
        const auto& comms = tails_.histories[rank].comms;
        return comms.contains(need.comm) ? comms.at(need.comm) : History::OnComm{};
    };
    return seen_on(member).is_freed && seen_on(member).completed <= seen_on(waiter).completed;
}

bool Partners::has_arrived(WorldRank member, const Need& need, WorldRank waiter) const {
    const journal::PlacedJournal* process = ranks_.contains(member) ? trace_.process(member) : nullptr;
    if (process == nullptr) return true;
    // The ranks convert the trace together, however many collectives each has called before.
    if (need.kind == Need::Kind::finalize)
        return tails_.histories[member].finalizes || process->journal.identity().finished;
    if (const auto own = starts_.find({need.object, member, need.number}); need.starts > 0 && own != starts_.end()) {
        // The counts wrap around.
        return static_cast<int64_t>((own->second - need.starts) * journal::OpenHandle::one_start) >= 0;
    }
    const auto begun = collectives_begun_.find({need.object, member});
    if (begun == collectives_begun_.end()) return !has_freed_without(member, need, waiter);
    if (begun->second < need.number) return false;
    // A member whose call does not match has not arrived, and never will.
    const auto open = open_collectives_.find({need.object, member, need.number});
    if (open == open_collectives_.end()) return true;
    const Need& other = open->second;
    return other.blocks == need.blocks && other.signature.agrees_with(need.signature);
}

const Awaited* Partners::absentees_of(const Need& need, WorldRank rank) {
    const Group* peers = definitions_.peers(need.comm, rank);
    if (need.number == 0 || peers == nullptr) return nullptr;
    const auto [known, is_new] =
        absentees_.try_emplace({need.kind, need.object, peers, need.number, need.starts, need.signature.operation,
                                need.blocks, need.peer, need.required});
    if (is_new) {
        const auto absent_among = [&](std::vector<WorldRank> members) {
            std::erase_if(members, [&](WorldRank member) { return has_arrived(member, need, rank); });
            return members;
        };
        std::vector<WorldRank> required;
        if (need.required == RequiredParticipants::all || need.kind == Need::Kind::finalize)
            required = absent_among(peers->members());
        if (need.required == RequiredParticipants::root) required = absent_among({peers->member(need.peer)});
        known->second = required.empty() ? awaited(absent_among(definitions_.members(need.comm, rank)), Needs::any)
                                         : awaited(std::move(required), Needs::all);
    }
    return known->second.ranks.empty() ? nullptr : &known->second;
}

}  // namespace commtrail
