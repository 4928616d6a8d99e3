// Measures how each clock of the job stands to the first rank's.
#pragma once

#include "output/journal/local_definitions.hpp"
#include "wrappers/mpi_team.hpp"

namespace commtrail {

/// One rank for each clock measures, against its parent in a tree of those ranks, and tells the others on that clock.
class ClockSync {
public:
    /// Collective over `world`, as `measure` is.
    ClockSync(const MpiTeam& world, const Uuid& clock);

    /// Returns the offsets of all measurements so far. None on the first rank's own clock.
    std::vector<ClockOffset> measure(const journal::Identity& identity);

private:
    /// One instant on this clock and on the parent's.
    struct Meeting {
        Ticks own;
        Ticks parents;
    };

    Meeting meet_parent() const;
    void answer(int child) const;
    std::vector<ClockOffset> measure_as_leader(const journal::Identity& identity);

    std::unique_ptr<MpiTeam> same_clock_;
    std::unique_ptr<MpiTeam> leaders_;
    std::vector<Meeting> meetings_;
};

}  // namespace commtrail
