// What carries the point-to-point messages.
#pragma once

#include "tools/replay/play/communicators.hpp"

namespace commtrail::replay {

/// Any thread may call it.
class Transport {
public:
    virtual ~Transport() = default;

    // A message in the direction and mode of its step.
    virtual void start(Request& message) = 0;
    virtual void perform(Request& message) = 0;
    virtual void exchange(Request& send, Request& receive) = 0;
    virtual void probe(const Step& step) = 0;

    /// Completes the messages among `requests`, or leaves that to whoever waits for their MPI handles.
    virtual void await(std::span<Request* const> requests) = 0;
    /// The same, without blocking. False if it has yet to complete the message.
    virtual bool has_delivered(const Request& request) = 0;
    /// Collective, after the last message.
    virtual void close() = 0;
};

std::unique_ptr<Transport> two_sided_transport(const Communicators& comms, const Needs& needs);
/// Collective. Needs MPI_THREAD_MULTIPLE.
std::unique_ptr<Transport> mailbox_transport(ReplayTeam& team, const Definitions& definitions, const Needs& needs);

}  // namespace commtrail::replay
