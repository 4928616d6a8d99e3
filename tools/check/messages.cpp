#include "tools/check/messages.hpp"

#include <fmt/core.h>

#include "output/model/definition_labels.hpp"

namespace commtrail::checking {

std::string envelope_label(const Definitions& definitions, std::string_view direction, WorldRank peer, Tag tag,
                           CommId comm) {
    return fmt::format("{} {} with {} on {}", direction, peer == WorldRank::none ? "any rank" : ranks_label({&peer, 1}),
                       tag == Tag::any ? "any tag" : "tag " + tag_label(definitions, tag),
                       comm_label(definitions, comm));
}

bool MessageCheck::may_lack_events(const Message<CallAtSite>& message) const {
    const Evidence::RankState from = evidence_.state(message.from);
    const Evidence::RankState to = evidence_.state(message.to);
    return message.is_ambiguous || from.paused || to.paused || from.hides_messages || to.hides_messages;
}

void MessageCheck::matched(const Message<CallAtSite>& message) {
    ++count_;
    const Definitions& definitions = evidence_.definitions;
    if (message.is_truncated) {
        evidence_.findings.add(
            Fault::truncated_message, evidence_.occurrence(message.received), raw(message.comm), [&] {
                return fmt::format("has too small a buffer for the {} that {} sends", bytes_label(message.bytes_sent),
                                   occurrence_label(definitions, evidence_.occurrence(message.sent)));
            });
    }
    if (message.received.time >= message.sent.time || evidence_.state(message.to).receives_on_threads) return;
    if (evidence_.doubt(may_lack_events(message))) return;
    if (evidence_.tool == RecordingTool::eztrace) {
        evidence_.skew = std::max(evidence_.skew, message.sent.time - message.received.time);
        return;
    }
    evidence_.findings.add(Fault::early_arrival, evidence_.occurrence(message.received), raw(message.comm), [&] {
        return fmt::format("receives a message {} before it is sent by {}; their clocks disagree",
                           seconds_label(definitions.timeline.seconds(message.sent.time - message.received.time)),
                           occurrence_label(definitions, evidence_.occurrence(message.sent)));
    });
}

void MessageCheck::unmatched(const Message<CallAtSite>& message) {
    ++count_;
    const Definitions& definitions = evidence_.definitions;
    const bool is_send = message.sent.happened();
    const bool lost_its_send = !is_send && evidence_.state(message.from).cut_short;
    if (evidence_.is_live || evidence_.doubt(lost_its_send || may_lack_events(message))) return;
    if (is_send) {
        evidence_.findings.add(Fault::unmatched_send, evidence_.occurrence(message.sent), raw(message.comm), [&] {
            return fmt::format("sends {} {}, which {}", bytes_label(message.bytes_sent),
                               envelope_label(definitions, "to", message.to, message.tag, message.comm),
                               evidence_.state(message.to).cut_short
                                   ? "is not received before that rank's recording ends"
                                   : "is never received");
        });
    } else {
        evidence_.findings.add(
            Fault::unmatched_receive, evidence_.occurrence(message.received), raw(message.comm), [&] {
                return fmt::format("receives {} {}, for which the trace has no send",
                                   bytes_label(message.bytes_received),
                                   envelope_label(definitions, "from", message.from, message.tag, message.comm));
            });
    }
}

/// MPICH does not tell what a wildcard of MPI_Isendrecv has received, and the trace then closes it as cancelled.
void MessageCheck::cancelled(const Message<CallAtSite>& message) {
    if (function_kind(evidence_.definitions, message.posted.note.region) == FunctionKind::isendrecv)
        evidence_.ranks[message.to].hides_messages = true;
}

void MessageCheck::unfinished(const Message<CallAtSite>& message) {
    const bool is_send = message.sent.happened();
    const Occurrence occurrence = evidence_.occurrence(is_send ? message.sent : message.posted);
    const Evidence::RankState state = evidence_.state(occurrence.rank);
    if (evidence_.is_live || evidence_.doubt(state.paused || state.hides_requests)) return;
    evidence_.findings.add(Fault::unfinished_request, occurrence, raw(message.comm), [&] {
        const std::string envelope = envelope_label(evidence_.definitions, is_send ? "to" : "from",
                                                    is_send ? message.to : message.from, message.tag, message.comm);
        return fmt::format("starts a {}{} that is never completed", is_send ? "send" : "receive",
                           message.comm == CommId::none ? "" : " " + envelope);
    });
}

}  // namespace commtrail::checking
