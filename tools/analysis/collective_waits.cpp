#include "tools/analysis/collective_waits.hpp"

namespace commtrail::analysis {

const CollectiveWaits::Member* CollectiveWaits::root_of(const Collective<CallRef>& collective) const {
    const Member& any = collective.members.front();
    if (any.what.root == Rank::none) return nullptr;
    const std::optional<WorldRank> root = named_root(definitions_, collective.comm, any.rank, any.what.root);
    for (const Member& member : collective.members) {
        if (member.rank == root || member.what.root == Rank::root_self) return &member;
    }
    return nullptr;
}

/// The last member to arrive before this one left. Clocks may disagree by a small part of a long wait.
const CallRef& CollectiveWaits::last_arrival_for(const Member& member, const Collective<CallRef>& collective) {
    constexpr uint64_t parts = 128;
    if (arrivals_.empty()) {
        for (const Member& each : collective.members) arrivals_.push_back(&each.began.note);
        std::sort(arrivals_.begin(), arrivals_.end(), [](auto* a, auto* b) { return (*a)->enter < (*b)->enter; });
    }
    const Ticks left = member.ended.time;
    const Ticks horizon = left + Ticks{(left - member.ended.note->enter).value / parts};
    const auto later = std::partition_point(arrivals_.begin() + 1, arrivals_.end(),
                                            [&](const CallRef* call) { return (*call)->enter <= horizon; });
    return **(later - 1);
}

/// False if the trace does not name the neighbours.
bool CollectiveWaits::wait_for_neighbours(const Member& member, const Collective<CallRef>& collective) {
    if (member.began.note->kind != FunctionKind::neighbourhood) return false;
    const auto sources = sources_.extract(&*member.began.note);
    if (!sources) return false;
    if (by_rank_.empty()) {
        for (const Member& each : collective.members) by_rank_[each.rank] = &each;
    }
    for (const event::BlockSizes& blocks : sources.mapped()) {
        for (uint32_t i = 0; i < std::min<size_t>(blocks.ranks, collective.expected); ++i) {
            const auto neighbour = static_cast<Rank>(static_cast<uint32_t>(blocks.first) + i);
            const auto found = by_rank_.find(definitions_.world_rank(collective.comm, member.rank, neighbour));
            if (found == by_rank_.end()) continue;
            const CallRef& arrival = found->second->began.note;
            if (blocks.bytes > Bytes{} || arrival->enter < member.ended.time)
                member.ended.note->need(arrival, WaitKind::collective);
        }
    }
    return true;
}

void CollectiveWaits::grouped(const Collective<CallRef>& collective) {
    const bool on_window = collective.window != WindowId::none;
    const WaitKind kind = on_window ? WaitKind::rma : WaitKind::collective;
    const bool one_group =
        definitions_.comms.contains(collective.comm) && !definitions_.comms[collective.comm].is_inter();
    const Member* root = root_of(collective);
    const CallRef all = schedule_.join();
    const CallRef* last = &collective.members.front().began.note;
    for (const Member& member : collective.members) {
        all->depend_on(member.began.note);
        if (member.began.note->enter > (*last)->enter) last = &member.began.note;
    }
    arrivals_.clear();
    if (!by_rank_.empty()) by_rank_ = {};

    for (const Member& member : collective.members) {
        Call& call = *member.ended.note;
        const RequiredParticipants needed = required_participants(member.what, &member == root);
        const bool outlasts_all = (*last)->enter <= member.ended.time;
        // A fence need not synchronise, and a group of an intercommunicator needs only the other.
        if (needed == RequiredParticipants::all && (outlasts_all || (one_group && !on_window))) {
            call.depend_on(all);
            call.blame(call.needed, *last, kind);
        } else if (!wait_for_neighbours(member, collective)) {
            if (needed == RequiredParticipants::root && root != nullptr) call.need(root->began.note, kind);
            const CallRef& latest = outlasts_all ? *last : last_arrival_for(member, collective);
            if (latest->enter > call.waiting_since) call.await(latest, kind);
        }
        counter_.answer(call);
    }
}

}  // namespace commtrail::analysis
