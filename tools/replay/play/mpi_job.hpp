// The ranks of a replay under MPI, on a communicator that none of the replayed traffic uses.
#pragma once

#include "output/team/mpi_team.hpp"
#include "tools/replay/plan/job.hpp"

namespace commtrail::replay {

class MpiJob : public Job {
public:
    /// Collective. From here on, MPI's errors are returned.
    MpiJob();

    Team& team() const override { return *team_; }
    void combine(Combine how, std::span<int64_t> values) override;

private:
    std::string_view exchange_bytes(const std::vector<std::string_view>& outgoing) override;
    std::string_view share_bytes(std::string_view mine) override;
    void make_room();

    std::unique_ptr<MpiTeam> team_;
    // Of what arrives.
    std::vector<int> counts_;
    std::vector<int> offsets_;
    std::string arrived_;
};

}  // namespace commtrail::replay
