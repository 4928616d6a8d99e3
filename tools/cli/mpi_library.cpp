#include "tools/cli/mpi_library.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <fstream>
#include <set>
#include <sstream>
#include <vector>

#include "output/base/host.hpp"
#include "tools/cli/installation.hpp"

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

using Folders = std::vector<fs::path>;

/// Empty for a build that was given a name of its own.
std::vector<const char*> library_names(const std::string& mpi) {
    // MPICH and Intel MPI; Debian's MPICH; MVAPICH. Cray's have the compiler in their names, and come last.
    if (mpi == "mpich") return {"libmpi.so.12", "libmpich.so.12", "libmpi.so.0"};
    if (mpi == "openmpi") return {"libmpi.so.40"};
    if (mpi == "mpi-abi") return {"libmpi_abi.so.1"};
    return {};
}

fs::path cray_library_in(const fs::path& folder) {
    std::set<fs::path> found;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
        const char* const pattern = "libmpi_@(cray|gnu|intel|nvidia|amd|aocc)*([_0-9]).so.12";
        if (fnmatch(pattern, entry.path().filename().c_str(), FNM_EXTMATCH) == 0) found.insert(entry.path());
    }
    return found.empty() ? fs::path() : *found.rbegin();
}

fs::path library_in(const Folders& folders, const std::string& mpi) {
    for (const fs::path& folder : folders) {
        std::error_code absent;
        for (const char* name : library_names(mpi)) {
            if (fs::exists(folder / name, absent)) return folder / name;
        }
        if (fs::path cray = mpi == "mpich" ? cray_library_in(folder) : ""; !cray.empty()) return cray;
    }
    return {};
}

Folders under_prefix(const fs::path& prefix) {
#ifdef __aarch64__
    const char* const debians = "lib/aarch64-linux-gnu";
#else
    const char* const debians = "lib/x86_64-linux-gnu";
#endif
    return {prefix / "lib/release", prefix / debians, prefix / "lib64", prefix / "lib"};
}

Folders beside(const fs::path& program) {
    std::error_code absent;
    const fs::path real = fs::canonical(program, absent);
    return real.empty() ? Folders() : under_prefix(real.parent_path().parent_path());
}

Folders listed_in(const char* variable) {
    Folders folders;
    std::istringstream list(environment_value(variable));
    for (std::string folder; std::getline(list, folder, ':');) {
        if (!folder.empty()) folders.emplace_back(folder);
    }
    return folders;
}

/// 0 if it is not known.
pid_t parent_of(pid_t process) {
    std::ifstream status("/proc/" + std::to_string(process) + "/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with("PPid:")) return std::stoi(line.substr(line.find(':') + 1));
    }
    return 0;
}

/// The program of the nearest ancestor that is an MPI's own launcher or its daemon. Empty if there is none.
fs::path launcher() {
    for (pid_t process = getppid(); process > 0; process = parent_of(process)) {
        std::error_code hidden;
        fs::path program = fs::read_symlink("/proc/" + std::to_string(process) + "/exe", hidden);
        if (fnmatch("@(hydra_|mpiexec|mpirun|mpispawn|orte|prte)*", program.filename().c_str(), FNM_EXTMATCH) == 0)
            return program;
    }
    return {};
}

}  // namespace

fs::path find_mpi_library(const std::string& mpi) {
    std::error_code absent;
    const fs::path link = backend_folder() / mpi / "library-of-build";
    fs::path of_build = fs::exists(link, absent) ? fs::read_symlink(link, absent) : "";
    if (library_names(mpi).empty()) return of_build;
    for (const Folders& folders : {beside(launcher()), listed_in("LD_LIBRARY_PATH"), listed_in("CRAY_LD_LIBRARY_PATH"),
                                   beside(find_program("mpiexec"))}) {
        if (fs::path library = library_in(folders, mpi); !library.empty()) return library;
    }
    if (!of_build.empty()) return of_build;
    return library_in(under_prefix("/usr"), mpi);
}

}  // namespace commtrail::cli
