#include "tools/cli/mpi_programs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "output/base/error.hpp"
#include "output/base/host.hpp"
#include "output/base/launcher.hpp"
#include "output/base/terminal.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/mpi_library.hpp"

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

/// Stands in the help for a command whose options the MPI program declares.
struct MpiProgram : Command {
    std::vector<Option> options() override { return {}; }
    int run() override { throw Error("the command must be the first word after commtrail"); }
} mpi_program;

const Registration demo("demo", "Run a load balancer demo (under mpiexec)", mpi_program);
const Registration replay("replay", "Perform a run's communication again (under mpiexec)", mpi_program);

/// The builds that may fit the launcher, the likeliest first.
std::vector<std::string> mpis_for_launcher() {
    if (std::string chosen = environment_value("COMMTRAIL_MPI"); !chosen.empty()) return {chosen};
    if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) return {"openmpi"};
    if (std::getenv("HYDI_CONTROL_FD") != nullptr) return {"mpich", "mpi-abi"};
    // Open MPI speaks only PMIx to a launcher, and MPICH and its relatives usually PMI.
    const bool has_only_pmix = std::getenv("PMIX_RANK") != nullptr && std::getenv("PMI_RANK") == nullptr;
    std::vector<std::string> mpis = installed_mpis();
    mpis.insert(mpis.begin(), has_only_pmix ? "openmpi" : "mpich");
    return mpis;
}

/// The library comes last, so that a tracer stays in front of it.
void preload(const fs::path& library) {
    std::string name = library;
    // The loader splits LD_PRELOAD at spaces, but not LD_LIBRARY_PATH.
    if (name.find(' ') != std::string::npos) {
        const std::string others = environment_value("LD_LIBRARY_PATH");
        setenv("LD_LIBRARY_PATH", (library.parent_path().string() + (others.empty() ? "" : ":") + others).c_str(), 1);
        name = library.filename();
    }
    const std::string earlier = environment_value("LD_PRELOAD");
    setenv("LD_PRELOAD", (earlier.empty() ? name : earlier + ":" + name).c_str(), 1);
}

/// Returns only if it fails, with the cause.
std::string execute(const std::string& mpi, const std::string& command, char** argv) {
    const fs::path program = backend_folder() / mpi / command;
    if (access(program.c_str(), X_OK) == 0) {
        const fs::path library = find_mpi_library(mpi);
        if (library.empty()) {
            return fmt::format("{}: its MPI library is neither beside the launcher nor in LD_LIBRARY_PATH",
                               program.string());
        }
        preload(library);
        execv(program.c_str(), argv);
    }
    return fmt::format("{}: {}", program.string(), std::strerror(errno));
}

}  // namespace

std::optional<int> hand_over_to_mpi_program(int argc, char** argv) {
    const bool asks_for_help = argc == 3 && argv[1] == std::string_view("help");
    const std::string command = argc > 1 ? argv[asks_for_help ? 2 : 1] : "";
    // One task may recover from a node's scratch folder, but gains nothing from MPI when it unpacks.
    const std::optional<LauncherRank> task = launcher_rank();
    const int32_t tasks = task && task->has_pmi ? task->size : 0;
    const bool is_team = (command == "recover" && tasks > 0) || (command == "unpack" && tasks > 1);
    if (command != "demo" && command != "replay" && !is_team) return std::nullopt;
    const std::string program = is_team ? "recover" : command;
    std::vector<std::string> failures;
    for (const std::string& mpi : mpis_for_launcher()) failures.push_back(execute(mpi, program, argv));
    print_message(stderr,
                  "commtrail: cannot run {}. This installation has builds for: {}. Set COMMTRAIL_MPI to the one that "
                  "fits the launcher, or add one with './configure MPICC=...'.\n",
                  failures.front(), fmt::join(installed_mpis(), " "));
    return exit_bad_input;
}

}  // namespace commtrail::cli
