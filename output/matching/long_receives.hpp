// Reads ahead for the envelopes of receives that stay open for long. A trace gives an envelope only at the completion.
#pragma once

#include <map>

#include "output/stream/trace.hpp"

namespace commtrail {

class LongReceives {
public:
    /// A receive is long if more than this many receives, probes or cancellations of its process end while it is open.
    static constexpr size_t least_overtaken = 64;

    explicit LongReceives(Trace& trace) : trace_(&trace) {}

    /// Null if the receive never completes. The first question about a process reads all its events.
    const event::Receive* completion(WorldRank process, RequestId request, Ticks posted);

private:
    using Completions = std::map<std::pair<RequestId, Ticks>, event::Receive>;

    Completions read(WorldRank process) const;

    Trace* trace_;
    std::map<WorldRank, Completions> by_process_;
};

}  // namespace commtrail
