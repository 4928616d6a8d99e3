// Runs a workload with a static split and with stealing, checks the results, and prints the comparison.
#pragma once

#include <commtrail/dlb.hpp>
#include <functional>
#include <string>
#include <vector>

namespace commtrail::demo {

struct Workload {
    std::string title;
    int64_t jobs;
    /// Does a job. The result depends on the job alone.
    std::function<uint64_t(int64_t job)> work;
};

struct Comparison {
    bool correct = false;          ///< The same on all ranks.
    std::vector<int> rank_of_job;  ///< Who did each job under stealing. On rank 0 only.
};

int world_rank();
int world_size();

/// Collective over MPI_COMM_WORLD. Stealing runs last.
Comparison compare(const Workload& workload, Balancer& balancer);

}  // namespace commtrail::demo
