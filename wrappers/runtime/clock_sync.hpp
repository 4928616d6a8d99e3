// Measures how each clock of the job stands to the first rank's.
#pragma once

#include "output/journal/local_definitions.hpp"
#include "output/team/mpi_team.hpp"

namespace commtrail {

/// One rank for each clock measures, against its parent in a tree of those ranks. The others on that clock form a tree
/// below it, and take its offsets over once a few round trips have shown that the clock is indeed the same.
class ClockSync {
public:
    struct Result {
        Uuid clock{};                        ///< Differs from the identity's if that has turned out to be wrong.
        std::vector<ClockOffset> offsets{};  ///< Of all measurements so far. None on the first rank's own clock.
    };

    /// Collective over `world`, as `measure` is. `clocks_differ` is whether the ranks' values of `clock` do.
    ClockSync(MpiTeam& world, const Uuid& clock, bool clocks_differ);

    Result measure(const journal::Identity& identity);
    /// Half of the quickest round trip so far. 0 if this rank has the clock of its parent, or no parent.
    Ticks least_latency() const { return differs_from_parent_ ? Ticks{quickest_trip_.value / 2} : Ticks{}; }

private:
    /// One instant on this clock and on the parent's.
    struct Meeting {
        Ticks own;
        Ticks parents;
    };
    struct Standing;

    Meeting meet_parent(const MpiTeam& team);
    Standing hear_parent(MpiTeam& team, const journal::Identity& identity);

    Uuid clock_;
    std::unique_ptr<MpiTeam> part_of_world_;
    MpiTeam* same_clock_;
    std::unique_ptr<MpiTeam> leaders_;
    bool differs_from_parent_ = false;
    Ticks quickest_trip_{UINT64_MAX};
    std::vector<Meeting> meetings_;
};

}  // namespace commtrail
