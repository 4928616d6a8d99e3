#include "dlb/overlap.hpp"

#include "dlb/failure.hpp"

namespace commtrail::dlb {
namespace {

/// Sorts after every job.
constexpr Range nothing{UINT64_MAX, UINT64_MAX};

Range trade(PrivateComm& comm, Range range, int to, int from) {
    Range received = nothing;
    MPI_Request receiving = MPI_REQUEST_NULL;
    MPI_Request sending = MPI_REQUEST_NULL;
    check(MPI_Irecv(&received, 2, MPI_UINT64_T, from, PrivateComm::range_tag, comm.handle(), &receiving));
    check(MPI_Isend(&range, 2, MPI_UINT64_T, to, PrivateComm::range_tag, comm.handle(), &sending));
    comm.wait(receiving);
    comm.wait(sending);
    return received;
}

/// A bitonic sort by front. The lower rank always keeps the lower range, so ranks beyond the last can be left out.
Range sorted_across_ranks(PrivateComm& comm, Range range) {
    const auto order_with = [&](int64_t partner) {
        if (partner >= comm.size()) return;
        const Range other = trade(comm, range, static_cast<int>(partner), static_cast<int>(partner));
        if (partner > comm.rank() ? other.front < range.front : other.front > range.front) range = other;
    };
    for (int64_t sorted = 1; sorted < comm.size(); sorted *= 2) {
        order_with(comm.rank() ^ (2 * sorted - 1));
        for (int64_t distance = sorted / 2; distance > 0; distance /= 2) order_with(comm.rank() ^ distance);
    }
    return range;
}

}  // namespace

bool ranges_overlap(PrivateComm& comm, Range own) {
    const int rank = comm.rank();
    const Range range = sorted_across_ranks(comm, own.empty() ? nothing : own);
    const Range next =
        trade(comm, range, rank > 0 ? rank - 1 : MPI_PROC_NULL, rank + 1 < comm.size() ? rank + 1 : MPI_PROC_NULL);
    Word overlaps = next.front < range.back ? 1 : 0;
    comm.sum_over_ranks({&overlaps, 1});
    return overlaps != 0;
}

}  // namespace commtrail::dlb
