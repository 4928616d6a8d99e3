// What `check` notes of a call that sends or receives.
#pragma once

#include "output/matching/messages.hpp"
#include "output/stream/calls.hpp"
#include "tools/check/site_arguments.hpp"

namespace commtrail::checking {

struct MessageCall : CallAtSite {
    Ticks begin{};
    NameId type = NameId::none;
    uint32_t number = 0;                          ///< Of a send: it grows with each.
    int8_t flags = CallArguments::unknown_flags;  ///< The wildcards of a receive.
    bool is_synchronous = false;
    /// MPI_Start posts the receive. Where a receive completes: the type and flags hold if MPI_Start has posted it.
    bool is_persistent = false;
    bool has_invalid_argument = false;
};

/// The note that has the type of the receive.
inline const MessageCall& receive_arguments(const Message<MessageCall>& message) {
    const MessageCall& posted = message.posted.note;
    const MessageCall& received = message.received.note;
    return posted.type == NameId::none && posted.is_persistent == received.is_persistent ? received : posted;
}

/// The wildcards of the receive, or `CallArguments::unknown_flags`.
inline int8_t wildcards_of(const Message<MessageCall>& message) {
    return (message.posted.note.is_persistent ? message.received : message.posted).note.flags;
}

}  // namespace commtrail::checking
