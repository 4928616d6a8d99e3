#include "tools/analysis/message_waits.hpp"

namespace commtrail::analysis {

void MessageWaits::add(const CallRef& call, Ticks time, const event::Send& send) {
    if (send.request == RequestId::none) ++call->unanswered;
    matcher_.add(call->location, time, send, call);
}

void MessageWaits::add(const CallRef& call, Ticks time, const event::SendComplete& complete) {
    // The call is still open, so it does no harm if the matcher answers before this increment.
    if (matcher_.add(call->location, time, complete, call)) ++call->unanswered;
}

void MessageWaits::add(const CallRef& call, Ticks time, const event::ReceivePost& post) {
    if (call->kind == FunctionKind::matched_probe) ++call->unanswered;
    matcher_.add(call->location, time, post, call);
}

void MessageWaits::add(const CallRef& call, Ticks time, const event::Receive& receive) {
    ++call->unanswered;
    matcher_.add(call->location, time, receive, call);
}

void MessageWaits::add(const CallRef& call, Ticks time, const event::Probe& probe) {
    if (call->kind == FunctionKind::matched_probe) return;  // Its ReceivePost takes the message.
    ++call->unanswered;
    matcher_.add(call->location, time, probe, call);
}

void MessageWaits::add(const CallRef& call, Ticks time, const event::RequestCancelled& cancel) {
    matcher_.add(call->location, time, cancel, call);
}

bool MessageWaits::in_scope(const Message<CallRef>& message, Ticks time) const {
    const Scope& scope = analysis_.scope;
    return scope.contains(time) && (scope.includes(message.from) || scope.includes(message.to));
}

void MessageWaits::answer_matched_probe(const Message<CallRef>& message) {
    const CallRef& probe = message.posted.note;
    if (!probe || probe->kind != FunctionKind::matched_probe || probe->unanswered == 0) return;
    if (message.sent.happened()) probe->need(message.sent.note, WaitKind::late_sender);
    counter_.answer(*probe);
}

/// A large message often moves only while both sides are in MPI, in whichever call. The sign is a transfer that could
/// begin at `ready`, and was `done` soon after the partner came back.
void MessageWaits::await_return(Call& call, WorldRank partner, Ticks ready, Ticks done, WaitKind kind) const {
    ready = std::max(ready, call.waiting_since);
    const Absences::Absence* absence = absences_.ended_between(partner, ready, done);
    if (absence != nullptr && absence->ended_by->location != call.location &&
        (done - absence->end()) * 4 < absence->length_after(ready))
        call.await(absence->ended_by, kind);
}

void MessageWaits::matched(const Message<CallRef>& message) {
    Call& receive = *message.received.note;
    if (in_scope(message, message.sent.time)) {
        analysis_.traffic.add_message(message.from, message.to, message.bytes_sent);
        analysis_.mismatches.received_early += message.received.time < message.sent.time;
    }
    if (message.lacks_size && receive.object != nullptr && analysis_.scope.contains(message.received.time)) {
        analysis_.traffic.usage(receive.location, Traffic::Object::comm, raw(message.comm)).received +=
            message.bytes_sent;
        if (receive.row != RowId::none) analysis_.profile[receive.row].received += message.bytes_sent;
    }
    if (analysis_.timeline) analysis_.timeline->add_message(message);
    receive.need(message.sent.note, WaitKind::late_sender);
    const Moment<CallRef>& completed = message.send_completed;
    const bool is_blocking = completed.happened() && &*completed.note == &*message.sent.note;
    if (!is_blocking && (!completed.happened() || completed.time > receive.waiting_since))
        await_return(receive, message.from, message.sent.time, message.received.time, WaitKind::late_sender);
    counter_.answer(receive);
    answer_matched_probe(message);
}

void MessageWaits::settled(const Message<CallRef>& message) {
    Call& send = *message.send_completed.note;
    if (&send != &*message.sent.note && analysis_.scope.contains(message.send_completed.time))
        analysis_.profile[send.row].completed += message.bytes_sent;
    if (message.received.happened()) {
        const CallRef& post = message.posted.note;
        const bool synchronous =
            message.mode == SendMode::synchronous || message.sent.note->kind == FunctionKind::synchronous_send;
        const auto during_send = [&](Ticks time) { return time > send.waiting_since && time < send.leave; };
        if (synchronous || during_send(post->enter)) send.await(post, WaitKind::late_receiver);
        await_return(send, message.to, post->enter, std::min(send.leave, message.received.time),
                     WaitKind::late_receiver);
    }
    counter_.answer(send);
}

void MessageWaits::unmatched(const Message<CallRef>& message) {
    if (!message.sent.happened()) {
        analysis_.mismatches.receives_alone += in_scope(message, message.received.time);
        counter_.answer(*message.received.note);
        answer_matched_probe(message);
    } else if (in_scope(message, message.sent.time)) {
        ++analysis_.mismatches.sends_alone;
        analysis_.traffic.add_message(message.from, message.to, message.bytes_sent);
    }
}

void MessageWaits::cancelled(const Message<CallRef>& message) { answer_matched_probe(message); }

void MessageWaits::unfinished(const Message<CallRef>& message) {
    if (!message.sent.happened()) answer_matched_probe(message);
}

void MessageWaits::probed(const Moment<CallRef>& probe, const Moment<CallRef>& sent) {
    if (sent.happened()) probe.note->need(sent.note, WaitKind::late_sender);
    counter_.answer(*probe.note);
}

}  // namespace commtrail::analysis
