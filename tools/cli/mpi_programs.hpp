// The commands that are MPI programs. Each MPI has its own build of them, and the launcher decides which one runs.
#pragma once

#include <optional>

namespace commtrail::cli {

/// If the command line names such a command, replaces this process with it, or returns the status of the failure.
std::optional<int> hand_over_to_mpi_program(int argc, char** argv);

}  // namespace commtrail::cli
