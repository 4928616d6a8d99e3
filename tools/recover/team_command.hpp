// A command that runs alone, or on all processes that a launcher has started. It is linked both into `commtrail` and
// into an MPI program.
#pragma once

#include "output/base/error.hpp"
#include "output/base/launcher.hpp"
#include "output/team/team.hpp"
#include "tools/cli/command.hpp"

namespace commtrail::cli {

/// Null without MPI.
inline Team* launched_team = nullptr;

class TeamCommand : public Command {
public:
    int run() final {
        LoneTeam alone;
        Team& team = launched_team != nullptr ? *launched_team : alone;
        try {
            return run_on(team);
        } catch (const Error&) {
            if (team.is_root()) throw;
            return exit_bad_input;  // The root tells why.
        }
    }

protected:
    /// It throws an Error on all processes, or on none.
    virtual int run_on(Team& team) = 0;

    /// Set if the launcher has started several tasks, but each is a team of one.
    static std::optional<LauncherRank> lone_task(const Team& team) {
        const std::optional<LauncherRank> task = launcher_rank();
        return team.size() == 1 && task && task->size > 1 ? task : std::nullopt;
    }
};

}  // namespace commtrail::cli
