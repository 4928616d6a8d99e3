#include "tools/check/messages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "output/model/definition_labels.hpp"

namespace commtrail::checking {
namespace {

bool is_older(const Message<MessageCall>& a, const Message<MessageCall>& b) {
    // One MPI_Startall gives its sends one time.
    return std::pair(a.sent.time, a.sent.note.number) < std::pair(b.sent.time, b.sent.note.number);
}

}  // namespace

std::string envelope_label(const Definitions& definitions, std::string_view direction, WorldRank peer, Tag tag,
                           CommId comm) {
    return fmt::format("{} {} with {} on {}", direction, peer == WorldRank::none ? "any rank" : ranks_label({&peer, 1}),
                       tag == Tag::any ? "any tag" : "tag " + tag_label(definitions, tag),
                       comm_label(definitions, comm));
}

bool MessageCheck::may_lack_events(const Message<MessageCall>& message) const {
    const Evidence::RankState from = evidence_.state(message.from);
    const Evidence::RankState to = evidence_.state(message.to);
    return message.is_ambiguous || from.paused || to.paused || from.hides_messages || to.hides_messages;
}

void MessageCheck::matched(const Message<MessageCall>& message) {
    ++count_;
    unsafe_.matched(message, wildcards_of(message) != 0);
    const Definitions& definitions = evidence_.definitions;
    if (message.is_truncated) {
        evidence_.findings.add(
            Fault::truncated_message, evidence_.occurrence(message.received), raw(message.comm),
            [&] {
                return fmt::format("has too small a buffer for the {} that {} sends", bytes_label(message.bytes_sent),
                                   occurrence_label(definitions, evidence_.occurrence(message.sent)));
            },
            evidence_.occurrence(message.sent));
    }
    const MessageCall& receive = receive_arguments(message);
    const bool types_differ = receive.type != message.sent.note.type && !message.is_truncated;
    if (types_differ || races_.is_interested(message)) {
        // The order of a rank's receives, and so their partners, is not certain if several threads make them.
        const bool is_certain = !may_lack_events(message) && !evidence_.state(message.to).receives_on_threads;
        if (is_certain) races_.add(message);
        if (is_certain && types_differ) {
            types_.compare({evidence_.occurrence(message.sent), message.sent.note.type},
                           {evidence_.occurrence(message.posted), receive.type}, message.bytes_sent);
        }
    }
    if (message.received.time >= message.sent.time || evidence_.state(message.to).receives_on_threads) return;
    if (evidence_.doubt(may_lack_events(message))) return;
    if (evidence_.tool == RecordingTool::eztrace) {
        evidence_.skew = std::max(evidence_.skew, message.sent.time - message.received.time);
        return;
    }
    evidence_.findings.add(
        Fault::early_arrival, evidence_.occurrence(message.received), raw(message.comm),
        [&] {
            return fmt::format("receives a message {} before it is sent by {}; their clocks disagree",
                               seconds_label(definitions.timeline.seconds(message.sent.time - message.received.time)),
                               occurrence_label(definitions, evidence_.occurrence(message.sent)));
        },
        evidence_.occurrence(message.sent));
}

void MessageCheck::report_unmatched_send(const Message<MessageCall>& message) {
    evidence_.findings.add(Fault::unmatched_send, evidence_.occurrence(message.sent), raw(message.comm), [&] {
        return fmt::format("sends {} {}, which {}", bytes_label(message.bytes_sent),
                           envelope_label(evidence_.definitions, "to", message.to, message.tag, message.comm),
                           evidence_.state(message.to).cut_short ? "is not received before that rank's recording ends"
                                                                 : "is never received");
    });
}

void MessageCheck::unmatched(const Message<MessageCall>& message) {
    ++count_;
    const bool is_send = message.sent.happened();
    if (evidence_.is_live || (is_send && message.sent.note.has_invalid_argument)) return;
    const Evidence::RankState other = evidence_.state(is_send ? message.to : message.from);
    const bool is_cut_off = other.end_is_hidden || (!is_send && other.cut_short);
    if (evidence_.doubt(is_cut_off || may_lack_events(message))) return;
    if (!is_send) {
        return evidence_.findings.add(
            Fault::unmatched_receive, evidence_.occurrence(message.received), raw(message.comm), [&] {
                return fmt::format(
                    "receives {} {}, for which the trace has no send", bytes_label(message.bytes_received),
                    envelope_label(evidence_.definitions, "from", message.from, message.tag, message.comm));
            });
    }
    const auto last = last_moments_.find(message.to);
    if (last == last_moments_.end()) return report_unmatched_send(message);
    // Only the oldest can have met the receives. They are kept as a heap, with the newest on top.
    constexpr size_t most_kept = 1024;
    std::vector<Message<MessageCall>>& sends = last->second.sends;
    sends.push_back(message);
    std::push_heap(sends.begin(), sends.end(), is_older);
    if (sends.size() <= most_kept) return;
    std::pop_heap(sends.begin(), sends.end(), is_older);
    report_unmatched_send(sends.back());
    sends.pop_back();
}

void MessageCheck::ended_in(WorldRank rank, std::vector<LastReceive> receives) {
    // A blocking receive has no request, and is the last.
    const auto turn = [](const LastReceive& each) { return raw(each.awaited.request) - 1; };
    std::sort(receives.begin(), receives.end(), [&](const auto& a, const auto& b) { return turn(a) < turn(b); });
    if (!receives.empty()) last_moments_[rank] = {std::move(receives)};
}

void MessageCheck::finish() {
    const Definitions& definitions = evidence_.definitions;
    for (auto& [rank, last] : last_moments_) {
        std::sort_heap(last.sends.begin(), last.sends.end(), is_older);
        if (evidence_.state(rank).receives_on_threads) last.receives.clear();
        for (const Message<MessageCall>& send : last.sends) {
            const auto fits = [&](const LastReceive& receive) {
                const event::Awaited& wanted = receive.awaited;
                return wanted.comm == send.comm && (wanted.tag == Tag::any || wanted.tag == send.tag) &&
                       (wanted.peer == Rank::any ||
                        definitions.world_rank(send.comm, send.to, wanted.peer) == send.from);
            };
            const auto found = std::find_if(last.receives.begin(), last.receives.end(), fits);
            const Bytes room = found != last.receives.end() ? found->awaited.received : Bytes{};  // Plus 1.
            if (room == Bytes{} || send.bytes_sent < room) {
                report_unmatched_send(send);
            } else {
                const Occurrence sender = evidence_.occurrence(send.sent);
                evidence_.findings.add(
                    Fault::truncated_message, found->posted, raw(send.comm),
                    [&] {
                        return fmt::format("has a buffer of {} bytes for the {} bytes that {} sends", room.value - 1,
                                           send.bytes_sent.value, occurrence_label(definitions, sender));
                    },
                    sender);
            }
            if (found != last.receives.end()) last.receives.erase(found);
        }
    }
}

/// MPICH does not tell what a wildcard of MPI_Isendrecv has received, and the trace then closes it as cancelled.
void MessageCheck::cancelled(const Message<MessageCall>& message) {
    if (function_kind(evidence_.definitions, message.posted.note.region) == FunctionKind::isendrecv)
        evidence_.ranks[message.to].hides_messages = true;
}

void MessageCheck::unfinished(const Message<MessageCall>& message) {
    const bool is_send = message.sent.happened();
    const Occurrence occurrence = evidence_.occurrence(is_send ? message.sent : message.posted);
    const Evidence::RankState state = evidence_.state(occurrence.rank);
    if (evidence_.is_live || (is_send ? message.sent : message.posted).note.has_invalid_argument) return;
    if (evidence_.doubt(state.paused || state.hides_requests || state.end_is_hidden)) return;
    evidence_.findings.add(Fault::unfinished_request, occurrence, raw(message.comm), [&] {
        const std::string envelope = envelope_label(evidence_.definitions, is_send ? "to" : "from",
                                                    is_send ? message.to : message.from, message.tag, message.comm);
        return fmt::format("starts a {}{} that is never completed", is_send ? "send" : "receive",
                           message.comm == CommId::none ? "" : " " + envelope);
    });
}

}  // namespace commtrail::checking
