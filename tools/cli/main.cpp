// The commtrail program. Its commands register themselves.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/cli/command.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/mpi_programs.hpp"

int main(int argc, char** argv) {
    if (const auto failure = commtrail::cli::hand_over_to_mpi_program(argc, argv)) return *failure;
    return commtrail::cli::run_command_line(argc, argv, false, [] {
        return fmt::format("Commtrail " VERSION ", with back ends for: {}",
                           fmt::join(commtrail::cli::installed_mpis(), " "));
    });
}
