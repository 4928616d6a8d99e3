#include "tools/cli/mpi_programs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "output/base/error.hpp"
#include "output/base/host.hpp"
#include "output/base/launcher.hpp"
#include "output/base/terminal.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/installation.hpp"

namespace commtrail::cli {
namespace {

/// Stands in the help for a command whose options the MPI program declares.
struct MpiProgram : Command {
    std::vector<Option> options() override { return {}; }
    int run() override { throw Error("the command must be the first word after commtrail"); }
} mpi_program;

const Registration demo("demo", "Run a load balancer demo (under mpiexec)", mpi_program);
const Registration replay("replay", "Perform a run's communication again (under mpiexec)", mpi_program);

std::string mpi_of_launcher() {
    if (std::string chosen = environment_value("COMMTRAIL_MPI"); !chosen.empty()) return chosen;
    if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) return "openmpi";
    const std::vector<std::string> installed = installed_mpis();
    // Open MPI speaks only PMIx to a launcher, and MPICH and its relatives usually PMI.
    const char* likely =
        std::getenv("PMIX_RANK") != nullptr && std::getenv("PMI_RANK") == nullptr ? "openmpi" : "mpich";
    const bool have_likely = std::find(installed.begin(), installed.end(), likely) != installed.end();
    return have_likely || installed.empty() || std::getenv("HYDI_CONTROL_FD") != nullptr ? likely : installed.front();
}

}  // namespace

std::optional<int> hand_over_to_mpi_program(int argc, char** argv) {
    const bool asks_for_help = argc == 3 && argv[1] == std::string_view("help");
    const std::string command = argc > 1 ? argv[asks_for_help ? 2 : 1] : "";
    const bool recovers_together = command == "recover" && launcher_rank();
    if (command != "demo" && command != "replay" && !recovers_together) return std::nullopt;
    const std::string mpi = mpi_of_launcher();
    const std::filesystem::path program = backend_folder() / mpi / command;
    execv(program.c_str(), argv);
    const std::string cause = std::strerror(errno);
    print_message(
        stderr,
        "commtrail: cannot run {}: {}. This installation has builds for: {}. Set COMMTRAIL_MPI to the one that "
        "fits the launcher, or add one with './configure MPICC=...'.\n",
        program.string(), cause, fmt::join(installed_mpis(), " "));
    return exit_bad_input;
}

}  // namespace commtrail::cli
