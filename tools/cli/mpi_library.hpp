// Finds the user's MPI library, for the commands that are MPI programs. One build serves all libraries of an interface.
#pragma once

#include <filesystem>
#include <string>

namespace commtrail::cli {

/// The library to run the programs in the folder `mpi` of this installation with. Empty if there is none.
///
/// It is looked for beside the launcher that has started this process, in LD_LIBRARY_PATH, beside the mpiexec on PATH,
/// where it was at the build, and in the system's folders, in that order.
std::filesystem::path find_mpi_library(const std::string& mpi);

}  // namespace commtrail::cli
