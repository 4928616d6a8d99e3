// `mpiexec commtrail recover DIR`
#include <cstdio>

#include "output/team/mpi_team.hpp"
#include "tools/cli/command.hpp"
#include "tools/recover/recover_command.hpp"

int main(int argc, char** argv) {
    using namespace commtrail;
    MPI_Init(nullptr, nullptr);
    std::unique_ptr<MpiTeam> team = MpiTeam::of_world(MpiTeam::Clock::time_point::max());
    cli::recovery_team = team.get();
    const int status = cli::run_command_line(argc, argv, !team->is_root());
    // A launcher may end the other ranks as soon as one exits with a failure.
    std::fflush(stdout);
    team->broadcast("");
    team.reset();
    MPI_Finalize();
    return status;
}
