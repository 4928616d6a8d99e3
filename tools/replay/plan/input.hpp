// What is to be replayed: a trace, or a set of logs.
#pragma once

#include "output/mpiuse/log.hpp"
#include "tools/replay/plan/replay_team.hpp"
#include "tools/replay/plan/script.hpp"

namespace commtrail::replay {

struct Input {
    std::unique_ptr<Trace> trace;
    const mpiuse::Log* log = nullptr;  ///< The same object, if it is a log.
    /// The trace's definitions with further communicators, if the replay needs any.
    std::unique_ptr<Definitions> with_copies{};

    const Definitions& definitions() const { return with_copies ? *with_copies : trace->definitions(); }
    bool has_times() const { return log == nullptr || log->has_tick_rate(); }
};

/// Collective. `ticks_per_second` is that of a log, or 0.
Input open_input(ReplayTeam& team, const std::vector<std::string>& paths, uint64_t ticks_per_second);

/// Whether a rank of the input has several threads. MPI must know before it starts. False for bad input.
bool has_threads(const std::vector<std::string>& paths);

}  // namespace commtrail::replay
