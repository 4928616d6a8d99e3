// What converting some processes yields: their part of the global definitions, and a profile for the summary.
#pragma once

#include <functional>

#include "output/journal/decoder.hpp"
#include "output/otf2/writer.hpp"

namespace commtrail {

struct Outcome {
    /// Of one process. The counts of events are estimates until `write_events` has run.
    static Outcome of(const journal::PlacedJournal& process);
    /// Writes all threads of one process.
    static Outcome write_events(const journal::PlacedJournal& process, otf2::Writer& writer);
    /// The same on several cores, for a process that has had them for its threads.
    static Outcome write_events_in_parallel(const journal::PlacedJournal& process, otf2::Writer& writer);
    /// The same for any use of the events. `consume` returns how many there were.
    using Consumer = std::function<uint64_t(const Location&, const Process&, EventReader&)>;
    static Outcome read_events(const journal::PlacedJournal& process, const Consumer& consume,
                               bool in_parallel = false);
    /// Writes the empty location of a rank that has no events.
    static Outcome write_nothing(WorldRank rank, otf2::Writer& writer);

    void add(const Outcome& other);
    /// Sets the processes, locations, gaps and time bounds. Ranks below `ranks` that are absent get an empty location.
    void complete(Definitions& definitions, int32_t ranks) const;
    /// A few lines for the user: time in MPI, top calls, gaps, and where the trace is.
    std::string summary(const Definitions& definitions, const std::filesystem::path& result) const;

    std::map<WorldRank, Process> processes;
    std::vector<Location> locations;
    std::map<WorldRank, uint64_t> samples;
    Ticks begin{UINT64_MAX};
    Ticks end{};
    Ticks process_time{};
    std::map<RegionId, journal::Decoder::Usage> usage;
    std::map<GapCause, std::vector<WorldRank>> gaps;
};

/// The rate and date of the clock of `reference`, for a trace that begins at `timeline.begin`.
void calibrate(Timeline& timeline, const journal::PlacedJournal& reference);

namespace journal {
COMMTRAIL_FIELDS(Location, r.rank, r.thread, r.events)
COMMTRAIL_FIELDS(Decoder::Usage, r.calls, r.time)
COMMTRAIL_FIELDS(Outcome, r.processes, r.locations, r.samples, r.begin, r.end, r.process_time, r.usage, r.gaps)
}  // namespace journal

}  // namespace commtrail
