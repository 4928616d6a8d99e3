// Where the rest of Commtrail is, found from the running program so that a prefix can be moved.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace commtrail::cli {

/// PREFIX/lib/libcommtrail.so.
std::filesystem::path preload_library();
/// PREFIX/lib/commtrail, which has a folder for each MPI.
std::filesystem::path backend_folder();
/// The MPIs that have a back end there, sorted.
std::vector<std::string> installed_mpis();

}  // namespace commtrail::cli
