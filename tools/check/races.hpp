// Finds receives from any source that a message from another rank could have matched.
//
// A message could have come first unless its send is a consequence of the receive. That takes a chain of events from
// the receiver to the sender, so a message is a rival if it is sent before the receiver next tells anything to others.
#pragma once

#include "tools/check/evidence.hpp"
#include "tools/check/message_call.hpp"

namespace commtrail::checking {

class RaceCheck {
public:
    explicit RaceCheck(Evidence& evidence) : evidence_(evidence), receivers_(evidence.definitions.processes.size()) {}

    /// False if `add` would do nothing.
    bool is_interested(const Message<MessageCall>& message) const {
        return takes_any_source(message) || !receivers_[static_cast<size_t>(raw(message.to))].wildcards.empty();
    }
    /// Takes the matched messages of a receiver in the order of its receives.
    void add(const Message<MessageCall>& message);
    void may_tell_others(WorldRank rank, Ticks time) {
        Receiver& receiver = receivers_[static_cast<size_t>(raw(rank))];
        receiver.last_told = std::max(receiver.last_told, time);
        for (Wildcard& wildcard : receiver.wildcards) {
            if (time >= wildcard.posted.time)
                wildcard.horizon = std::min(wildcard.horizon, std::max(time, wildcard.received));
        }
    }

private:
    struct Wildcard {
        CommId comm;
        Tag tag;  ///< May be any.
        Occurrence posted;
        Occurrence sent;
        Ticks received;
        Ticks horizon;  ///< A later send may be a consequence of this receive.
    };
    struct Receiver {
        std::vector<Wildcard> wildcards;  ///< The latest few.
        Ticks last_told;
    };

    static bool takes_any_source(const Message<MessageCall>& message) {
        const int8_t flags = wildcards_of(message);
        return flags != CallArguments::unknown_flags && (flags & any_source_bit) != 0;
    }
    void report(const Wildcard& wildcard, const Message<MessageCall>& rival);

    Evidence& evidence_;
    std::vector<Receiver> receivers_;
};

}  // namespace commtrail::checking
