// `mpiexec commtrail recover` and `mpiexec commtrail unpack`
#include <cstdio>

#include "output/team/mpi_team.hpp"
#include "tools/recover/team_command.hpp"

int main(int argc, char** argv) {
    using namespace commtrail;
    MPI_Init(nullptr, nullptr);
    std::unique_ptr<MpiTeam> team = MpiTeam::of_world(MpiTeam::Clock::time_point::max());
    cli::launched_team = team.get();
    const int status = cli::run_command_line(argc, argv, !team->is_root());
    // A launcher may end the other ranks as soon as one exits with a failure.
    std::fflush(stdout);
    team->broadcast("");
    team.reset();
    MPI_Finalize();
    return status;
}
