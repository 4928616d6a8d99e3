// The ranks of the job, talking over a communicator of their own that no message of the program can match.
#pragma once

#include <mpi.h>

#include <chrono>
#include <memory>

#include "output/team/team.hpp"

namespace commtrail {

class MpiTeam : public Team {
public:
    using Clock = std::chrono::steady_clock;

    /// Takes `comm` over.
    explicit MpiTeam(MPI_Comm comm);
    ~MpiTeam() override;
    MpiTeam(const MpiTeam&) = delete;
    MpiTeam& operator=(const MpiTeam&) = delete;

    /// A copy of MPI_COMM_WORLD. Null if some rank has not joined in by the deadline.
    static std::unique_ptr<MpiTeam> of_world(Clock::time_point deadline);

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    void send(int to, std::string_view message) override;
    std::string receive(int from) override;

    /// The ranks that pass the same `colour`, in their order here. Null for MPI_UNDEFINED.
    std::unique_ptr<MpiTeam> split(int colour) const;
    MPI_Comm comm() const { return comm_; }

    /// Thrown by an exchange that goes on past the deadline.
    struct TimedOut {};
    Clock::time_point deadline = Clock::time_point::max();

private:
    MPI_Comm comm_;
    int rank_ = 0;
    int size_ = 0;
};

}  // namespace commtrail
