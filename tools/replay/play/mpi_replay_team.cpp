#include "tools/replay/play/mpi_replay_team.hpp"

#include <climits>

#include "tools/replay/play/mpi.hpp"

namespace commtrail::replay {
namespace {

int as_count(size_t bytes) {
    if (bytes > INT_MAX) throw Error("the ranks have more than 2 GiB to tell each other at once");
    return static_cast<int>(bytes);
}

/// Where each of the blocks starts, and last where they end.
std::vector<int> offsets_of(const std::vector<int>& counts) {
    std::vector<int> offsets{0};
    for (const int count : counts)
        offsets.push_back(as_count(static_cast<size_t>(offsets.back()) + static_cast<size_t>(count)));
    return offsets;
}

}  // namespace

MpiReplayTeam::MpiReplayTeam() : team_(MpiTeam::of_world(MpiTeam::Clock::time_point::max())) {
    // The team reads no error codes, so its communicator was copied while errors were still fatal.
    for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
        check(COMMTRAIL_UNTRACED(MPI_Comm_set_errhandler)(comm, MPI_ERRORS_RETURN));
    }
}

void MpiReplayTeam::barrier() { check(COMMTRAIL_UNTRACED(MPI_Barrier)(team_->comm())); }

std::string MpiReplayTeam::exchange_bytes(const std::vector<std::string_view>& outgoing) {
    std::vector<int> sent;
    std::string joined;
    for (const std::string_view blob : outgoing) {
        sent.push_back(as_count(blob.size()));
        joined += blob;
    }
    std::vector<int> received(sent.size());
    check(COMMTRAIL_UNTRACED(MPI_Alltoall)(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, team_->comm()));
    const std::vector<int> offsets = offsets_of(received);
    std::string arrived(static_cast<size_t>(offsets.back()), '\0');
    check(COMMTRAIL_UNTRACED(MPI_Alltoallv)(joined.data(), sent.data(), offsets_of(sent).data(), MPI_BYTE,
                                            arrived.data(), received.data(), offsets.data(), MPI_BYTE, team_->comm()));
    return arrived;
}

}  // namespace commtrail::replay
