#include "tools/analysis/rma_waits.hpp"

#include "output/matching/epochs.hpp"

namespace commtrail::analysis {
namespace {

/// A key for the exclusive locks on all targets, which MPI_Win_lock_all waits for.
constexpr Rank some_target = Rank::none;

/// A call on all targets is checked for a target that was outside MPI only if the call is this long, and only the
/// targets that returned to MPI last are checked. Checking all would take time quadratic in the ranks.
constexpr double long_call_seconds = 2 * Absences::long_seconds;

void await_if_meanwhile(Call& call, const CallRef& other) {
    if (other && other->location != call.location && other->enter > call.enter && other->enter < call.leave) {
        call.await(other, WaitKind::rma);
    }
}

}  // namespace

RmaWaits::RmaWaits(const Definitions& definitions, const Absences& absences, WaitCounter& counter, Ticks start)
    : definitions_(definitions), absences_(absences), counter_(counter), epochs_(definitions, *this, start) {
    threads_.resize(definitions.locations.size());
}

void RmaWaits::add(const CallRef& call, Ticks time, const event::RmaGroupSync& sync) {
    for_each_epoch_peer(definitions_, sync, definitions_.locations[call->location].rank, [&](Rank peer) {
        const CommId comm = definitions_.windows[sync.window].comm;
        for (const EpochMessage& message : {post_to_start, post_to_complete, complete_to_wait}) {
            const Tag tag = message.tag(sync.window);
            if (call->kind == message.sender) epochs_.add(call->location, time, event::Send{comm, peer, tag}, call);
            if (call->kind != message.receiver) continue;
            ++call->unanswered;
            epochs_.add(call->location, time, event::Receive{comm, peer, tag}, call);
        }
    });
}

void RmaWaits::matched(const Message<CallRef>& message) {
    Call& call = *message.received.note;
    if (call.kind == FunctionKind::win_wait) {
        call.need(message.sent.note, WaitKind::rma);
    } else {
        await_if_meanwhile(call, message.sent.note);
    }
    counter_.answer(call);
}

void RmaWaits::unmatched(const Message<CallRef>& message) {
    if (message.received.happened()) counter_.answer(*message.received.note);
}

void RmaWaits::set_target(const CallRef& call, WindowId window, Rank target) {
    threads_[call->location].window = window;
    threads_[call->location].target = target;
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaLock& lock) {
    set_target(call, lock.window, lock.target);
    threads_[call->location].exclusive = lock.exclusive;
    release_lock(lock.window, lock.target, call->location);  // The trace may lack an unlock.
    const auto queue_for = [&](Rank target) {
        std::list<Holder>& holders = lock_on(lock.window, target).holders;
        return holders.insert(holders.end(), {call->location, lock.exclusive});
    };
    Holding& holding = holdings_[holding_key(lock.window, lock.target, call->location)];
    holding.of_target = queue_for(lock.target);
    if (lock.exclusive) holding.of_window = queue_for(some_target);
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaUnlock& unlock) {
    set_target(call, unlock.window, unlock.target);
    Lock& lock = lock_on(unlock.window, unlock.target);
    const bool exclusive = threads_[call->location].exclusive =
        release_lock(unlock.window, unlock.target, call->location);
    // Where MPI takes the lock only now, this is the last chance to see who had it before.
    await_holders(*call, lock, exclusive);
    lock.release = call;
    if (!exclusive) return;
    lock.exclusive_release = call;
    lock_on(unlock.window, some_target).exclusive_release = call;
}

/// Any thread of a process may unlock what another thread has locked.
WordPair RmaWaits::holding_key(WindowId window, Rank target, LocationId location) const {
    return {WordPair::word(window, target), WordPair::word(0, definitions_.locations[location].rank)};
}

/// True if the lock was exclusive.
bool RmaWaits::release_lock(WindowId window, Rank target, LocationId location) {
    const auto found = holdings_.find(holding_key(window, target, location));
    if (found == holdings_.end()) return false;
    const Holding holding = found->second;
    holdings_.erase(found);
    const bool exclusive = holding.of_target->exclusive;
    lock_on(window, target).holders.erase(holding.of_target);
    if (exclusive) lock_on(window, some_target).holders.erase(holding.of_window);
    return exclusive;
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaSync& sync) {
    set_target(call, sync.window, sync.target);
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaTransfer& transfer) {
    set_target(call, transfer.window, transfer.target);
}

void RmaWaits::left(Call& call) {
    Thread& thread = threads_[call.location];
    thread.current = {};
    if (definitions_.windows.contains(thread.window)) {
        if (thread.target == Rank::any) {
            await_holders(call, lock_on(thread.window, some_target), false);
        } else {
            await_holders(call, lock_on(thread.window, thread.target), thread.exclusive);
            if (thread.exclusive) await_holders(call, lock_on(thread.window, Rank::any), true);
        }
        if (!call.awaited.call) await_target(call, thread);
    }
    thread.window = WindowId::none;
}

void RmaWaits::await_holders(Call& call, const Lock& lock, bool exclusive) const {
    constexpr size_t next_in_line = 8;
    await_if_meanwhile(call, exclusive ? lock.release : lock.exclusive_release);
    // The holder may have released the lock and still be inside its unlock call.
    size_t seen = 0;
    for (const Holder& holder : lock.holders) {
        if (seen++ == next_in_line) break;
        const CallRef& current = threads_[holder.location].current;
        if (current && current->kind == FunctionKind::win_unlock && (exclusive || holder.exclusive)) {
            await_if_meanwhile(call, current);
        }
    }
}

/// Some MPIs serve an operation only when its target calls MPI. The sign is a call that passed mostly while the target
/// was away, and ended after its return.
void RmaWaits::await_target(Call& call, const Thread& thread) const {
    const auto held_up_by = [&](WorldRank target) {
        const Absences::Absence* absence = absences_.ended_between(target, call.enter, call.leave);
        return absence != nullptr && absence->length_after(call.enter) * 2 > call.leave - call.enter ? absence->ended_by
                                                                                                     : CallRef();
    };
    const CommId comm = definitions_.windows[thread.window].comm;
    const WorldRank me = definitions_.locations[call.location].rank;
    if (thread.target != Rank::any)
        return await_if_meanwhile(call, held_up_by(definitions_.world_rank(comm, me, thread.target)));
    const Group* members = definitions_.comms.contains(comm) ? definitions_.peers(comm, me) : nullptr;
    if (members == nullptr || definitions_.timeline.seconds(call.leave - call.enter) <= long_call_seconds) return;
    const std::vector<WorldRank>& returned = absences_.returned();
    for (auto target = returned.rbegin(); target != returned.rend() && !call.awaited.call; ++target) {
        const CallRef back = held_up_by(*target);
        if (back && members->rank_of(*target) != Rank::none) await_if_meanwhile(call, back);
    }
}

}  // namespace commtrail::analysis
