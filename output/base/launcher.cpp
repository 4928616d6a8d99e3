#include "output/base/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "commset/ids.hpp"
#include "output/base/host.hpp"
#include "output/base/whole_number.hpp"

namespace commtrail {
namespace {

std::optional<int32_t> number_in(const char* variable) {
    const int32_t number = whole_number<int32_t>(environment_value(variable)).value_or(-1);
    return number >= 0 && number < most_ranks ? std::optional(number) : std::nullopt;
}

/// Inside a Slurm step, mpiexec passes the step's variables on, beside its own.
bool is_started_by_mpiexec() { return number_in("OMPI_COMM_WORLD_RANK") || number_in("MPI_LOCALRANKID"); }

/// In `srun --pty bash` only the first task has a shell, whose commands all inherit its rank. The tasks that it starts
/// inherit the variable too, but have no terminal. The task itself leads its session.
bool is_typed_in_step() {
    return std::getenv("SLURM_PTY_PORT") != nullptr && !is_started_by_mpiexec() && getsid(0) != getpid() &&
           std::ifstream("/dev/tty").is_open();
}

}  // namespace

std::optional<LauncherRank> launcher_rank() {
    if (is_typed_in_step()) return std::nullopt;
    constexpr std::pair<const char*, const char*> variables[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                                 {"PMI_RANK", "PMI_SIZE"},
                                                                 {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"}};
    for (const auto& [rank_variable, size_variable] : variables) {
        if (const auto rank = number_in(rank_variable))
            return LauncherRank{*rank, std::max(number_in(size_variable).value_or(0), *rank + 1)};
    }
    // A batch script has SLURM_PROCID too, but no step.
    const auto rank = number_in("SLURM_PROCID");
    const auto size = number_in("SLURM_STEP_NUM_TASKS");
    return rank && size && *rank < *size ? std::optional(LauncherRank{*rank, *size, false}) : std::nullopt;
}

bool is_only_task_of_step() {
    return number_in("SLURM_STEP_NUM_TASKS") == 1 && !is_started_by_mpiexec() &&
           launcher_rank().value_or(LauncherRank{}).size == 1;
}

}  // namespace commtrail
