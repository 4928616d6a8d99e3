// A process's journal with its place in the whole trace: its rank, the global ids, and the common clock.
#pragma once

#include "output/journal/process_journal.hpp"

namespace commtrail::journal {

struct PlacedJournal {
    PlacedJournal(ProcessJournal opened, WorldRank rank);
    /// Takes the map from the journal's ids to the trace's.
    void place(IdMap map);
    /// Frees the journal's own communicators, once a merge has them. There may be millions.
    void release_comms() { static_cast<CommSet&>(journal.definitions) = {}; }

    /// On the process's own clock: the first event that is kept or summed up, and the last one recorded.
    Ticks begin() const;
    Ticks last_event() const;
    /// The longest span over which the process's clock was compared with the system's.
    std::pair<ClockSample, ClockSample> calibration() const;
    double ticks_per_nanosecond() const;
    /// What the process's clock read at this system date.
    Ticks ticks_at(uint64_t date_ns) const;
    /// The correction through the offsets that the process has. With none, its clock is the trace's.
    ClockCorrection measured_clock() const;
    /// The latest block of `thread` that a reader can start at and miss nothing from `time` on, on the trace's clock.
    size_t first_block_for(uint32_t thread, Ticks time) const;
    /// Whether every record that was written is here, and the process finished.
    bool is_whole() const;

    struct Call {
        RegionId region = RegionId::none;
        SiteId site = SiteId::none;
        bool is_mpi = false;
        bool bounds_run = false;  ///< It starts or ends MPI. Packs do not store this.
    };

    ProcessJournal journal;
    WorldRank rank;
    IdMap ids;
    Table<CallSiteId, Call> calls;
    Table<CommId, int32_t> peer_counts;  ///< How many ranks an event on each communicator can name.
    Table<WindowId, int32_t> target_counts;
    ClockCorrection clock;
    Ticks end{};  ///< Where unfinished calls are closed, on the process's own clock.
};

}  // namespace commtrail::journal
