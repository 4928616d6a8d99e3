// The ranks of a replay under MPI, on a communicator that none of the replayed traffic uses.
#pragma once

#include "output/team/mpi_team.hpp"
#include "tools/replay/plan/replay_team.hpp"

namespace commtrail::replay {

class MpiReplayTeam : public ReplayTeam {
public:
    /// Collective. From here on, MPI's errors are returned.
    MpiReplayTeam();

    Team& tree() const override { return *team_; }
    void barrier() override;

private:
    std::string exchange_bytes(const std::vector<std::string_view>& outgoing) override;

    std::unique_ptr<MpiTeam> team_;
};

}  // namespace commtrail::replay
