#include "tools/analysis/rma_waits.hpp"

namespace commtrail::analysis {
namespace {

/// MPI may block in either MPI_Win_start or MPI_Win_complete until the target has posted.
enum class Signal : int32_t { post_to_start, post_to_complete, complete_to_wait };
constexpr int32_t signal_kinds = 3;

/// Stands for all targets' exclusive locks, which MPI_Win_lock_all waits for.
constexpr Rank some_target = Rank::none;

void await_if_meanwhile(Call& call, const CallRef& other) {
    if (other && other->location != call.location && other->enter > call.enter && other->enter < call.leave) {
        call.await(other, WaitKind::rma);
    }
}

}  // namespace

RmaWaits::RmaWaits(const Definitions& definitions, WaitCounter& counter)
    : definitions_(definitions), counter_(counter), signals_(definitions, *this) {
    definitions.locations.for_each([&](LocationId id, const Location& location) {
        threads_.grow_to(id);
        absences_.grow_to(location.rank);
    });
}

void RmaWaits::add(const CallRef& call, Ticks time, const event::RmaGroupSync& sync) {
    if (!definitions_.windows.contains(sync.window) || !definitions_.groups.contains(sync.group)) return;
    const CommId comm = definitions_.windows[sync.window].comm;
    if (!definitions_.comms.contains(comm)) return;
    const Group* members = definitions_.peers(comm, definitions_.locations[call->location].rank);
    if (members == nullptr) return;
    const auto tag = [&](Signal signal) { return static_cast<Tag>(raw(sync.window) * signal_kinds + raw(signal)); };
    for (const WorldRank process : definitions_.groups[sync.group].members()) {
        const Rank peer = members->rank_of(process);
        const auto give = [&](Signal signal) {
            signals_.add(call->location, time, event::Send{comm, peer, tag(signal)}, call);
        };
        const auto take = [&](Signal signal) {
            ++call->unanswered;
            signals_.add(call->location, time, event::Receive{comm, peer, tag(signal)}, call);
        };
        if (call->kind == Kind::post) {
            give(Signal::post_to_start);
            give(Signal::post_to_complete);
        } else if (call->kind == Kind::start) {
            take(Signal::post_to_start);
        } else if (call->kind == Kind::complete) {
            take(Signal::post_to_complete);
            give(Signal::complete_to_wait);
        } else if (call->kind == Kind::window_wait) {
            take(Signal::complete_to_wait);
        }
    }
}

void RmaWaits::matched(const Message<CallRef>& signal) {
    Call& call = *signal.received.note;
    if (call.kind == Kind::window_wait) {
        call.need(signal.sent.note, WaitKind::rma);
    } else {
        await_if_meanwhile(call, signal.sent.note);
    }
    counter_.answer(call);
}

void RmaWaits::unmatched(const Message<CallRef>& signal) {
    if (signal.received.happened()) counter_.answer(*signal.received.note);
}

void RmaWaits::aim(const CallRef& call, WindowId window, Rank target) {
    threads_[call->location].window = window;
    threads_[call->location].target = target;
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaLock& lock) {
    aim(call, lock.window, lock.target);
    threads_[call->location].exclusive = lock.exclusive;
    lock_on(lock.window, lock.target).holders.push_back({call->location, lock.exclusive});
    if (lock.exclusive) lock_on(lock.window, some_target).holders.push_back({call->location, true});
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaUnlock& unlock) {
    aim(call, unlock.window, unlock.target);
    Lock& lock = lock_on(unlock.window, unlock.target);
    const bool exclusive = threads_[call->location].exclusive = let_go(lock, call->location);
    // Where MPI takes the lock only now, this is the last chance to see who had it before.
    await_holders(*call, lock, exclusive);
    lock.release = call;
    if (!exclusive) return;
    lock.exclusive_release = call;
    Lock& any = lock_on(unlock.window, some_target);
    let_go(any, call->location);
    any.exclusive_release = call;
}

/// True if the process held the lock alone. Any of its threads may have taken it.
bool RmaWaits::let_go(Lock& lock, LocationId location) const {
    const auto mine = std::find_if(lock.holders.begin(), lock.holders.end(), [&](const Holder& holder) {
        return definitions_.locations[holder.location].rank == definitions_.locations[location].rank;
    });
    if (mine == lock.holders.end()) return false;
    const bool exclusive = mine->exclusive;
    lock.holders.erase(mine);
    return exclusive;
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaSync& sync) {
    aim(call, sync.window, sync.target);
}

void RmaWaits::add(const CallRef& call, Ticks /*time*/, const event::RmaTransfer& transfer) {
    aim(call, transfer.window, transfer.target);
}

void RmaWaits::entered(const CallRef& call, Ticks since) {
    threads_[call->location].current = call;
    const Location& location = definitions_.locations[call->location];
    if (location.thread != 0) return;
    // An absence matters until it is as long ago as it lasted.
    Absence& absence = absences_[location.rank];
    const Ticks ended = absence.ended_by ? absence.ended_by->enter : Ticks{};
    if (call->enter - ended >= ended - absence.begin) absence = {since, call};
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
    // The holder may have let go without having returned yet.
    for (size_t i = 0; i < std::min(lock.holders.size(), next_in_line); ++i) {
        const CallRef& current = threads_[lock.holders[i].location].current;
        if (current && current->kind == Kind::unlock && (exclusive || lock.holders[i].exclusive)) {
            await_if_meanwhile(call, current);
        }
    }
}

/// Some MPIs serve an operation only when its target calls MPI. The sign is a call that passed mostly while the target
/// was away, and ended after its return.
void RmaWaits::await_target(Call& call, const Thread& thread) const {
    const auto check = [&](WorldRank target) {
        if (!absences_.contains(target)) return;
        const Absence& absence = absences_[target];
        if (!absence.ended_by || absence.ended_by->enter <= call.enter) return;
        const Ticks back = absence.ended_by->enter;
        const Ticks overlap = back - std::max(absence.begin, call.enter);
        if (overlap * 2 > call.leave - call.enter) await_if_meanwhile(call, absence.ended_by);
    };
    const CommId comm = definitions_.windows[thread.window].comm;
    const WorldRank me = definitions_.locations[call.location].rank;
    if (thread.target != Rank::any) return check(definitions_.world_rank(comm, me, thread.target));
    // Looking at all targets is worth it only for a call that took far longer than the looking will.
    constexpr double long_call_seconds = 1e-4;
    if (definitions_.comms.contains(comm) &&
        definitions_.timeline.seconds(call.leave - call.enter) > long_call_seconds) {
        for (const WorldRank member : definitions_.members(comm, me)) check(member);
    }
}

}  // namespace commtrail::analysis
