#include "tools/status/follower.hpp"

#include <algorithm>

#include "output/base/codec.hpp"
#include "output/model/arguments.hpp"

namespace commtrail {
namespace {

using journal::OpenHandle;
using journal::PollSubject;

/// The usual MPIs send this much without waiting for the receiver.
constexpr Bytes eager_limit{4000};

class Follower {
public:
    Follower(const JournalTrace& trace, const FunctionKinds& kinds, const Location& location, Transfers& transfers,
             History& seen)
        : definitions_(trace.definitions()),
          process_(*trace.process(location.rank)),
          live_(process_.journal.threads.at(location.thread)),
          transfers_(transfers),
          seen_(seen),
          tail_{location},
          opened_at_ns_(trace.opened_at_ns()),
          calls_(kinds) {
        for (const OpenHandle& entry : process_.journal.open_handles) {
            if (entry.active && entry.kind == OpenHandle::Kind::send) open_sends_[entry.request] = {};
        }
    }

    [[gnu::flatten]] void add(const Event& event) {
        time_ = event.time;
        if (const auto* enter = std::get_if<event::Enter>(&event.body)) return on(*enter);
        if (const auto* leave = std::get_if<event::Leave>(&event.body)) return on(*leave);
        if (const auto* send = std::get_if<event::Send>(&event.body)) return on(*send);
        if (const auto* receive = std::get_if<event::Receive>(&event.body)) return on(*receive);
        add_other(event);
    }

    ThreadTail finish() {
        if (tail_.activity != Activity::in_call) describe_last_messages();
        if (tail_.activity == Activity::in_call && tail_.needs.empty()) describe_call_without_messages();
        if (!live_.tallies.empty() &&
            (tail_.activity != Activity::in_call || live_.polling != journal::CallSiteId::none))
            describe_polls();
        if (live_.awaits_more) tail_.needs.emplace_back();
        if (tail_.activity == Activity::in_call) {
            const FunctionKind kind = function_kind(definitions_, tail_.region);
            tail_.any_will_do = is_one_of(kind, FunctionKind::wait_any, FunctionKind::wait_some);
            for (Need& need : tail_.needs) refine(need, kind);
        }
        // MPI ends the job over such a call, which waits for nobody.
        if (tail_.activity != Activity::in_call) tail_.invalid_argument.reset();
        if (tail_.invalid_argument && !process_.journal.running) tail_.needs.clear();
        if (paused_ || !process_.journal.stopped.empty()) tail_.activity = Activity::unknown;
        if (process_.journal.identity().finished || (!live_.is_alive && tail_.location.thread != 0))
            tail_.activity = Activity::finished;
        return std::move(tail_);
    }

private:
    /// Has its defaults if the send began before the events that are read.
    struct SendStart {
        FunctionKind function = FunctionKind::other;
        Bytes bytes{};
        Ticks time{};
    };

    [[gnu::noinline]] void add_other(const Event& event) {
        if (const auto* end = std::get_if<event::CollectiveEnd>(&event.body)) {
            if (end->request == RequestId::none && end->operation != Operation::destroy_handle)
                ++seen_.comms[end->comm].completed;
        } else if (const auto* destroy = std::get_if<event::CommDestroy>(&event.body)) {
            seen_.comms[destroy->comm].is_freed = true;
        } else if (const auto* recording = std::get_if<event::Recording>(&event.body)) {
            paused_ = !recording->on;
        } else if (const auto* awaited = std::get_if<event::Awaited>(&event.body)) {
            on(*awaited);
        } else if (const auto* argument = std::get_if<event::Argument>(&event.body)) {
            if (argument->kind == ArgumentKind::invalid && !invalid_) invalid_ = *argument;
        } else if (const auto* lock = std::get_if<event::RmaLock>(&event.body)) {
            locking_ = *lock;
        } else if (const auto* unlock = std::get_if<event::RmaUnlock>(&event.body)) {
            seen_.locks[{unlock->window, unlock->target}] = {time_};
        }
    }

    void on(const event::Enter& enter) {
        if (calls_.enter(time_, enter).is_mpi()) forget_last_call();
    }

    void forget_last_call() {
        sent_.reset();
        received_.reset();
        locking_.reset();
        invalid_.reset();
        awaited_.clear();
    }

    void on(const event::Leave& leave) {
        const CallFrame& call = calls_.leave(time_, leave.unfinished);
        if (!call.is_mpi()) return;
        if (leave.unfinished) [[unlikely]]
            return on_unfinished(call);
        if (locking_) [[unlikely]]
            seen_.locks[{locking_->window, locking_->target}] = {time_, true, locking_->exclusive};
        tail_.activity = Activity::outside_mpi;
        tail_.region = call.region;
        tail_.site = call.site;
        tail_.since = time_;
        // The messages of a callback are not those of the call around it.
        if (calls_.kind() != FunctionKind::user) forget_last_call();
    }

    [[gnu::noinline]] void on_unfinished(const CallFrame& call) {
        seen_.finalizes |= ends_mpi(call.kind);
        // The innermost unfinished call is the one that the thread is in. One that a gap has closed is not.
        if (tail_.activity == Activity::in_call && time_ == closed_) return;
        closed_ = time_;
        tail_.activity = Activity::in_call;
        tail_.region = call.region;
        tail_.site = call.site;
        tail_.since = call.begin;
        tail_.invalid_argument = invalid_;
        describe_last_messages();
    }

    void on(const event::Send& send) {
        transfers_.add({send.comm, send.to, send.tag, 1, time_});
        if (!sent_) sent_ = send;
        sent_at_ = time_;
        if (send.request == RequestId::none || open_sends_.empty() || calls_.empty()) return;
        const auto open = open_sends_.find(send.request);
        if (open == open_sends_.end()) return;
        open.value() = {calls_.kind(), send.bytes, time_};
        if (send.bytes > eager_limit) seen_.large_sends.push_back(send);
    }

    void on(const event::Receive& receive) {
        if (receive.from == Rank::any || receive.tag == Tag::any) return;
        transfers_.add({receive.comm, receive.from, receive.tag, -1, time_});
        if (!received_) received_ = receive;
    }

    void on(const event::Awaited& awaited) {
        if (awaited.kind == event::Awaited::Kind::message) {
            awaited_.push_back({Need::Kind::receive, awaited.comm, awaited.peer, awaited.tag});
        } else if (awaited.kind == event::Awaited::Kind::collective) {
            awaited_.push_back(need_of(awaited, process_, definitions_));
        } else if (awaited_.empty()) {
            add_requests({live_.awaited.begin(), live_.awaited.end()}, awaited_);
        }
    }

    /// If the call has returned, these needs only serve to show its peer.
    void describe_last_messages() {
        tail_.needs = awaited_;
        if (sent_) {
            const bool may_buffer = sent_->request != RequestId::none || sent_->bytes <= eager_limit;
            tail_.needs.push_back({Need::Kind::send, sent_->comm, sent_->to, sent_->tag, may_buffer, sent_at_});
        }
        if (received_) {
            const Need::Kind kind = tail_.activity == Activity::in_call ? Need::Kind::unknown : Need::Kind::receive;
            tail_.needs.push_back({kind, received_->comm, received_->from, received_->tag});
        }
    }

    void describe_call_without_messages() {
        if (locking_) return tail_.needs.push_back(lock_need(*locking_, definitions_));
        if (live_.awaited.empty()) return;
        const FunctionKind function = function_kind(definitions_, tail_.region);
        if (const auto need = need_of_subject(live_.awaited.front(), function, process_, definitions_))
            return tail_.needs.push_back(*need);
        add_requests({live_.awaited.begin(), live_.awaited.end()}, tail_.needs);
    }

    /// Adds what the events do not tell, but the kind of the function does.
    void refine(Need& need, FunctionKind function) const {
        const bool send_blocks = sent_ && sent_->request == RequestId::none;
        if (send_blocks && function == FunctionKind::synchronous_send) need.may_buffer = false;
        if (send_blocks && function == FunctionKind::buffered_send) need.kind = Need::Kind::unknown;
        if (function == FunctionKind::comm_free) need.kind = Need::Kind::unknown;
        if (ends_mpi(function) && need.kind == Need::Kind::collective) need.kind = Need::Kind::finalize;
    }

    void refine_send(Need& need, const OpenHandle& request) const {
        const SendStart& start = open_sends_.at(request.request);
        if (start.function == FunctionKind::buffered_send) need.kind = Need::Kind::unknown;
        need.sent_at = start.time;
        need.may_buffer = start.bytes <= eager_limit && request.mode != SendMode::synchronous &&
                          start.function != FunctionKind::synchronous_send;
    }

    void add_requests(const std::set<uint64_t>& handles, std::vector<Need>& needs) const {
        for (const OpenHandle& entry : process_.journal.open_handles) {
            const bool is_meant = handles.contains(entry.handle) || handles.contains(PollSubject::various);
            // A generalized request is never shown as active.
            const bool is_open = entry.active || entry.kind == OpenHandle::Kind::opaque;
            if (!is_meant || !is_open || entry.kind == OpenHandle::Kind::comm || entry.kind > OpenHandle::Kind::opaque)
                continue;
            Need& need = needs.emplace_back(need_of(entry, process_, definitions_));
            if (need.kind == Need::Kind::send) refine_send(need, entry);
        }
    }

    void describe_polls() {
        tail_.needs.clear();
        std::set<uint64_t> handles;
        Ticks busy;
        Ticks last;
        for (const journal::PollTally& tally : live_.tallies) {
            busy += tally.busy;
            last = std::max(last, tally.last);
            const PollSubject& subject = tally.subject;
            if (const auto epoch = need_of_subject(subject.handle, FunctionKind::win_wait, process_, definitions_)) {
                tail_.needs.push_back(*epoch);
                continue;
            }
            if (subject.handle != 0) {
                handles.insert(subject.handle);
                continue;
            }
            const CommId comm = process_.ids(static_cast<CommId>(subject.comm));
            tail_.needs.push_back(
                {comm != CommId::none ? Need::Kind::receive : Need::Kind::unknown, comm,
                 subject.peer == PollSubject::various ? Rank::any : journal::from_number<Rank>(subject.peer),
                 subject.tag == PollSubject::various ? Tag::any : journal::from_number<Tag>(subject.tag)});
        }
        add_requests(handles, tail_.needs);
        // Most of a loop that only polls is spent in MPI.
        const Ticks first = live_.tallies.front().first;
        const bool polls_now = live_.polling != journal::CallSiteId::none;
        const Ticks end =
            process_.journal.running && !polls_now ? std::max(last, process_.ticks_at(opened_at_ns_)) : last;
        tail_.only_waits = busy * 4 >= end - first && definitions_.timeline.seconds(last - first) >= settling_seconds;
        if (!polls_now && end - last > last - first && definitions_.timeline.seconds(end - last) >= settling_seconds)
            return;
        tail_.activity = Activity::polling;
        tail_.since = process_.clock.to_trace(first);
        tail_.any_will_do = true;
    }

    const Definitions& definitions_;
    const journal::PlacedJournal& process_;
    const journal::ThreadJournal& live_;
    Transfers& transfers_;
    History& seen_;
    ThreadTail tail_;
    uint64_t opened_at_ns_;
    Ticks time_;
    Ticks closed_;
    bool paused_ = false;
    CallStack<> calls_;
    tsl::robin_map<RequestId, SendStart> open_sends_;  ///< Those in the table of open handles.
    // Of the last MPI call. One that blocks has at most one send of its own.
    std::optional<event::Send> sent_;
    Ticks sent_at_;
    std::optional<event::Receive> received_;
    std::optional<event::RmaLock> locking_;
    std::optional<event::Argument> invalid_;
    std::vector<Need> awaited_;
};

}  // namespace

ThreadTail follow_thread(JournalTrace& trace, const FunctionKinds& kinds, LocationId thread, Transfers& transfers,
                         History& seen) {
    Follower follower(trace, kinds, trace.definitions().locations[thread], transfers, seen);
    for_each_event(trace, thread, [&](const Event& event) { follower.add(event); });
    transfers.finish();
    return follower.finish();
}

}  // namespace commtrail
