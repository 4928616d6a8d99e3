#include "tools/replay/play/mpi_job.hpp"

#include <climits>

#include "tools/replay/play/mpi.hpp"

namespace commtrail::replay {
namespace {

int as_count(size_t bytes) {
    if (bytes > INT_MAX) throw Error("the ranks have more than 2 GiB to tell each other at once");
    return static_cast<int>(bytes);
}

}  // namespace

MpiJob::MpiJob()
    : team_(MpiTeam::of_world(MpiTeam::Clock::time_point::max())),
      counts_(static_cast<size_t>(team_->size())),
      offsets_(counts_.size()) {
    // The team reads no error codes, so its communicator was copied while errors were still fatal.
    for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
        check(COMMTRAIL_UNTRACED(MPI_Comm_set_errhandler)(comm, MPI_ERRORS_RETURN));
    }
}

void MpiJob::combine(Combine how, std::span<int64_t> values) {
    MPI_Op operation = how == Combine::least ? MPI_MIN : how == Combine::most ? MPI_MAX : MPI_SUM;
    check(COMMTRAIL_UNTRACED(MPI_Allreduce)(MPI_IN_PLACE, values.data(), as_count(values.size()), MPI_INT64_T,
                                            operation, team_->comm()));
}

std::string_view MpiJob::exchange_bytes(const std::vector<std::string_view>& outgoing) {
    std::vector<int> counts;
    std::vector<int> offsets;
    std::string joined;
    for (const std::string_view blob : outgoing) {
        offsets.push_back(as_count(joined.size()));
        counts.push_back(as_count(blob.size()));
        joined += blob;
    }
    check(COMMTRAIL_UNTRACED(MPI_Alltoall)(counts.data(), 1, MPI_INT, counts_.data(), 1, MPI_INT, team_->comm()));
    make_room();
    check(COMMTRAIL_UNTRACED(MPI_Alltoallv)(joined.data(), counts.data(), offsets.data(), MPI_BYTE, arrived_.data(),
                                            counts_.data(), offsets_.data(), MPI_BYTE, team_->comm()));
    return arrived_;
}

std::string_view MpiJob::share_bytes(std::string_view mine) {
    const int count = as_count(mine.size());
    check(COMMTRAIL_UNTRACED(MPI_Allgather)(&count, 1, MPI_INT, counts_.data(), 1, MPI_INT, team_->comm()));
    make_room();
    check(COMMTRAIL_UNTRACED(MPI_Allgatherv)(mine.data(), count, MPI_BYTE, arrived_.data(), counts_.data(),
                                             offsets_.data(), MPI_BYTE, team_->comm()));
    return arrived_;
}

void MpiJob::make_room() {
    size_t total = 0;
    for (size_t rank = 0; rank < counts_.size(); ++rank) {
        offsets_[rank] = as_count(total);
        total += static_cast<size_t>(counts_[rank]);
    }
    arrived_.resize(total);
}

}  // namespace commtrail::replay
