// What the parts of a check share: the findings, and how far each rank's events can be trusted.
#pragma once

#include "output/matching/participants.hpp"
#include "tools/check/findings.hpp"
#include "tools/check/recording_tool.hpp"

namespace commtrail::checking {

struct Evidence {
    struct RankState {
        bool paused = false;               ///< Lacks some events: after a pause, or the oldest.
        bool hides_messages = false;       ///< Has made calls whose messages the recording tool leaves out.
        bool hides_requests = false;       ///< The same for the ends of requests.
        bool hides_collectives = false;    ///< Has left a nonblocking one open, so its communicator is unknown.
        bool receives_on_threads = false;  ///< Receives on several threads, in an unknown order.
        bool finalizes = false;            ///< Has called MPI_Finalize, in which a leak may make MPI abort.
        bool cut_short = false;            ///< Its recording has ended before MPI did.
        bool end_is_hidden = false;        ///< It went on after its recording had stopped, as on a full disk.
    };

    const Definitions& definitions;
    RecordingTool tool;
    bool is_live;
    Ticks start;  ///< The trace's `common_start`.
    Table<WorldRank, RankState> ranks{};
    Findings findings{};
    Ticks skew{};         ///< The most by which a message is early, where the recording tool does not align clocks.
    uint64_t doubts = 0;  ///< Things that look like faults, but that missing events would explain.

    template <typename Note>
    Occurrence occurrence(const Moment<Note>& moment) const {
        return {definitions.locations[moment.location].rank, moment.note, moment.time};
    }
    RankState state(WorldRank rank) const { return ranks.contains(rank) ? ranks[rank] : RankState{}; }
    /// Counts a doubt if `explained`, and returns that.
    bool doubt(bool explained) {
        doubts += explained ? 1 : 0;
        return explained;
    }
};

}  // namespace commtrail::checking
