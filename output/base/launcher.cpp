#include "output/base/launcher.hpp"

#include <algorithm>

#include "commset/ids.hpp"
#include "output/base/host.hpp"
#include "output/base/whole_number.hpp"

namespace commtrail {
namespace {

std::optional<int32_t> number_in(const char* variable) {
    const int32_t number = whole_number<int32_t>(environment_value(variable)).value_or(-1);
    return number >= 0 && number < most_ranks ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<LauncherRank> launcher_rank() {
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
    return rank && size && *rank < *size ? std::optional(LauncherRank{*rank, *size}) : std::nullopt;
}

}  // namespace commtrail
