#include "tools/check/races.hpp"

#include <fmt/format.h>

namespace commtrail::checking {

void RaceCheck::report(const Wildcard& wildcard, const Message<MessageCall>& rival) {
    const Definitions& definitions = evidence_.definitions;
    const std::array senders{wildcard.sent, evidence_.occurrence(rival.sent)};
    const auto describe = [&] {
        return fmt::format("gets its message on {} from {}, but that of {} could have come first",
                           comm_label(definitions, wildcard.comm), occurrence_label(definitions, senders[0]),
                           occurrence_label(definitions, senders[1]));
    };
    evidence_.findings.add(Fault::message_race, wildcard.posted, raw(wildcard.comm), describe, senders);
}

void RaceCheck::add(const Message<MessageCall>& message) {
    constexpr size_t most_wildcards = 8;
    Receiver& receiver = receivers_[static_cast<size_t>(raw(message.to))];
    std::erase_if(receiver.wildcards, [&](const Wildcard& wildcard) {
        const bool is_rival = wildcard.comm == message.comm &&
                              (wildcard.tag == Tag::any || wildcard.tag == message.tag) &&
                              wildcard.sent.rank != message.from && wildcard.posted.time <= message.posted.time &&
                              message.sent.time < wildcard.horizon;
        if (is_rival) report(wildcard, message);
        return is_rival;
    });
    // The end of a synchronous send tells its sender that the receive has begun.
    const bool is_synchronous = message.sent.note.is_synchronous;
    const Ticks matched = std::max(message.posted.note.begin, message.sent.time);
    if (is_synchronous) may_tell_others(message.to, matched);
    if (!takes_any_source(message)) return;

    const Ticks received = message.received.time;
    const Ticks horizon = is_synchronous ? matched : receiver.last_told >= received ? received : Ticks{UINT64_MAX};
    if (receiver.wildcards.size() == most_wildcards) receiver.wildcards.erase(receiver.wildcards.begin());
    receiver.wildcards.push_back({message.comm, (wildcards_of(message) & any_tag_bit) != 0 ? Tag::any : message.tag,
                                  evidence_.occurrence(message.posted), evidence_.occurrence(message.sent), received,
                                  horizon});
}

}  // namespace commtrail::checking
