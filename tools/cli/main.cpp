// The commtrail program. Its commands register themselves.
#include "tools/cli/command.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/mpi_programs.hpp"

int main(int argc, char** argv) {
    if (const auto failure = commtrail::cli::hand_over_to_mpi_program(argc, argv)) return *failure;
    return commtrail::cli::run_command_line(argc, argv, false, [] {
        std::string text = "Commtrail " VERSION ", with back ends for:";
        for (const std::string& mpi : commtrail::cli::installed_mpis()) text += " " + mpi;
        return text;
    });
}
