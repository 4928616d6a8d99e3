// The recent times in which each process was outside MPI. Many MPIs move no data for a process while it is away.
#pragma once

#include "tools/analysis/call.hpp"

namespace commtrail::analysis {

class Absences {
public:
    struct Absence {
        Ticks begin{};
        CallRef ended_by;

        Ticks end() const { return ended_by ? ended_by->enter : Ticks{}; }
        Ticks length_after(Ticks time) const { return without(end(), std::max(begin, time)); }
    };

    explicit Absences(const Definitions& definitions)
        : definitions_(definitions), long_(scaled(Ticks{definitions.timeline.ticks_per_second}, long_seconds)) {
        for (const Location& location : definitions.locations) processes_.grow_to(location.rank);
    }

    /// Each MPI call comes here. `since` is when its location left the one before.
    void entered(const CallRef& call, Ticks since) {
        const Location& location = definitions_.locations[call->location];
        if (location.thread != 0) return;
        // An absence is kept until as much time has passed as it lasted, or until one of a like length follows.
        Process& process = processes_[location.rank];
        if (call->enter < process.kept_until && (call->enter - since) * 4 < process.length) return;
        if (process.length > long_) process.earlier = std::move(process.latest);
        process.latest = {since, call};
        process.kept_until = call->enter + (call->enter - since);
        process.length = call->enter - since;
        if (process.length <= long_ || definitions_.windows.empty()) return;
        std::erase(returned_, location.rank);
        if (returned_.size() == most_returned) returned_.erase(returned_.begin());
        returned_.push_back(location.rank);
    }

    /// The last absence of `rank` that ended between these times, or null.
    const Absence* ended_between(WorldRank rank, Ticks from, Ticks to) const {
        if (!processes_.contains(rank)) return nullptr;
        const Process& process = processes_[rank];
        if (process.kept_until <= from) return nullptr;
        for (const Absence* absence : {&process.latest, &process.earlier}) {
            if (absence->end() > from && absence->end() < to) return absence;
        }
        return nullptr;
    }
    /// In a trace with windows: the last few ranks to end a long absence, the latest last.
    const std::vector<WorldRank>& returned() const { return returned_; }

    static constexpr double long_seconds = 5e-5;

private:
    static constexpr size_t most_returned = 64;

    struct Process {
        Ticks kept_until{};
        Ticks length{};  ///< Of the latest.
        Absence latest;
        Absence earlier;  ///< The last long one before it.
    };

    const Definitions& definitions_;
    Ticks long_;
    Table<WorldRank, Process> processes_;
    std::vector<WorldRank> returned_;
};

}  // namespace commtrail::analysis
