// What a process learns from the variables that its MPI launcher has set.
#pragma once

#include <cstdint>
#include <optional>
#include <thread>

namespace commtrail {

/// This process's rank and the size of its job, as the launcher gives them.
struct LauncherRank {
    int32_t rank = 0;
    int32_t size = 0;
    bool has_pmi = true;  ///< Without it, as after `srun --mpi=none`, MPI makes a world of one or ends the process.
};

/// Empty if no launcher has started this process.
std::optional<LauncherRank> launcher_rank();

/// Whether that rank is of a Slurm step of one task, such as `srun -n 1 bash -c ...`. The process may then be about to
/// start a job, and be no part of one.
bool is_only_task_of_step();

/// Call it between a last message and MPI_Abort. At an abort, Hydra drops the output that it has not yet passed on.
inline void let_launcher_pass_output_on() { std::this_thread::sleep_for(std::chrono::milliseconds(500)); }

}  // namespace commtrail
