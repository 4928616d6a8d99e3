#include "dlb/table.hpp"

#include <algorithm>
#include <cinttypes>
#include <string>

#include "dlb/failure.hpp"

namespace commtrail::dlb {
namespace {

using Stats = commtrail_dlb_stats;

void print_heading(FILE* file) {
    std::fputs(
        "                      ------ slice ------  ------------- steals -------------  ------- waiting, ms -------\n"
        " rank           jobs    min   mean    max     tried    won    empty contended     total      most    at end"
        "  efficiency\n",
        file);
}

void print_row(FILE* file, const std::string& name, const Stats& row) {
    const double mean = row.slices > 0 ? static_cast<double>(row.jobs) / static_cast<double>(row.slices) : 0;
    std::fprintf(file,
                 "%5s %14" PRId64 " %6" PRId64 " %6.1f %6" PRId64 " %9" PRId64 " %6" PRId64 " %8" PRId64 " %9" PRId64
                 " %9.3f %9.3f %9.3f %11.3f\n",
                 name.c_str(), row.jobs, row.smallest_slice, mean, row.largest_slice, row.steals_tried, row.steals_won,
                 row.steals_empty, row.steals_contended, row.wait_seconds * 1e3, row.longest_wait_seconds * 1e3,
                 row.final_wait_seconds * 1e3, row.efficiency);
}

void add(Stats& all, const Stats& row) {
    if (row.slices > 0 && (all.slices == 0 || row.smallest_slice < all.smallest_slice))
        all.smallest_slice = row.smallest_slice;
    all.largest_slice = std::max(all.largest_slice, row.largest_slice);
    for (const auto count : {&Stats::jobs, &Stats::slices, &Stats::steals_tried, &Stats::steals_won,
                             &Stats::steals_empty, &Stats::steals_contended})
        all.*count += row.*count;
    all.wait_seconds += row.wait_seconds;
    for (const auto time : {&Stats::seconds, &Stats::longest_wait_seconds, &Stats::final_wait_seconds})
        all.*time = std::max(all.*time, row.*time);
}

/// Rank 0 asks for each row, so that the rows do not pile up in its queue of unexpected messages.
Stats fetch_row(const PrivateComm& comm, int rank) {
    Stats row;
    check(MPI_Sendrecv(nullptr, 0, MPI_BYTE, rank, PrivateComm::stats_tag, &row, sizeof row, MPI_BYTE, rank,
                       PrivateComm::stats_tag, comm.handle(), MPI_STATUS_IGNORE));
    return row;
}

}  // namespace

void print_table(const PrivateComm& comm, const Stats& own, FILE* file) {
    if (comm.rank() != 0) {
        check(MPI_Recv(nullptr, 0, MPI_BYTE, 0, PrivateComm::stats_tag, comm.handle(), MPI_STATUS_IGNORE));
        check(MPI_Send(&own, sizeof own, MPI_BYTE, 0, PrivateComm::stats_tag, comm.handle()));
        return;
    }
    print_heading(file);
    Stats all{};
    double working_seconds = 0;
    for (int rank = 0; rank < comm.size(); ++rank) {
        const Stats row = rank == 0 ? own : fetch_row(comm, rank);
        print_row(file, std::to_string(rank), row);
        add(all, row);
        working_seconds += row.seconds * row.efficiency;
    }
    // Relative to the slowest rank: a rank that finished early was idle for the rest of the round.
    all.efficiency = all.seconds > 0 ? working_seconds / (all.seconds * comm.size()) : 1;
    print_row(file, "all", all);
    require(std::fflush(file) == 0 && std::ferror(file) == 0, COMMTRAIL_DLB_CANNOT_WRITE);
}

}  // namespace commtrail::dlb
