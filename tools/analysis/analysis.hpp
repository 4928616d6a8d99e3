// Reads a trace once, and gives all that a report is made from.
#pragma once

#include <optional>

#include "output/stream/trace.hpp"
#include "tools/analysis/origins.hpp"
#include "tools/analysis/steals.hpp"
#include "tools/analysis/steps.hpp"
#include "tools/analysis/traffic.hpp"
#include "tools/analysis/waits.hpp"

namespace commtrail::analysis {

/// The life of a location from the end of MPI_Init to the start of MPI_Finalize, or else from its first to its last
/// event, within the scope.
struct Run {
    Ticks begin{};
    Ticks end{};
    Ticks mpi{};
    Ticks counted{};    ///< The part of `mpi` in local calls that are only counted.
    Ticks ideal_end{};  ///< On a network that takes no time.
    bool has_events = false;

    Ticks length() const { return end - begin; }
    Ticks computation() const { return without(length(), mpi); }
};

struct UnfinishedCall : Stretch {
    ContextId context = ContextId::none;
    RowId row = RowId::none;
};

/// Where the two sides of a trace do not fit together.
struct Mismatches {
    uint64_t sends_alone = 0;
    uint64_t receives_alone = 0;
    uint64_t received_early = 0;
};

/// Refers to the trace's definitions.
struct Analysis {
    Analysis(const Definitions& defined, Scope narrowed)
        : definitions(defined),
          scope(std::move(narrowed)),
          profile(defined),
          frames(defined),
          samples(defined, frames),
          traffic(defined),
          steals(defined),
          schedule(defined.locations.size()) {}
    Analysis(const Analysis&) = delete;
    Analysis& operator=(const Analysis&) = delete;

    const Definitions& definitions;
    Scope scope;
    Profile profile;
    std::vector<const Row*> all_rows;  ///< In the order of locations.
    std::vector<const Row*> rows;      ///< Those of the ranks in scope.
    Frames frames;
    SampleSums samples;
    Traffic traffic;
    Steals steals;
    Waits waits;
    Charges charges;
    ScheduleLog schedule;
    StepTimes step_times;
    std::optional<SlowSteps> slow_steps;
    Table<LocationId, Run> runs;
    PathSummary critical_path;
    std::vector<UnfinishedCall> unfinished;
    Mismatches mismatches;
    uint64_t events = 0;
    std::optional<TimelineRecorder> timeline;
    /// Where the oldest events were dropped, all of the above is about the rest, and this adds the totals of the
    /// dropped part. Its waits are those of the rest too, and its samples have no place among the calls.
    std::unique_ptr<Analysis> with_totals;
    bool has_totals = false;   ///< It is the `with_totals` of another.
    bool lacks_start = false;  ///< Events of the scope that was asked for were dropped, and no totals make up for them.

    const Analysis& whole_run() const { return with_totals ? *with_totals : *this; }

    WorldRank rank(LocationId location) const { return definitions.locations[location].rank; }
    bool includes(LocationId location) const { return scope.includes(rank(location)); }
};

enum class Drawing : bool { no, yes };

/// A scope with no beginning of its own begins where the trace has the events of all ranks. Throws an
/// Error if all its events were dropped.
std::unique_ptr<Analysis> analyse(Trace& trace, Scope scope = {}, Drawing drawing = Drawing::no);

}  // namespace commtrail::analysis
