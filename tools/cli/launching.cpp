#include "tools/cli/launching.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sstream>

#include "output/error.hpp"
#include "output/settings.hpp"
#include "tools/cli/installation.hpp"

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

std::string value_of(const char* variable) { return std::getenv(variable) != nullptr ? std::getenv(variable) : ""; }

void append_to(const char* variable, const std::string& word, char separator) {
    const std::string earlier = value_of(variable);
    setenv(variable, (earlier.empty() ? word : earlier + separator + word).c_str(), 1);
}

/// The loader splits LD_PRELOAD at spaces, with no way to quote one, but not LD_LIBRARY_PATH.
bool needs_search_path() { return preload_library().string().find(' ') != std::string::npos; }

fs::path resolved(const std::string& command) {
    std::error_code absent;
    if (command.find('/') != std::string::npos) return fs::canonical(command, absent);
    std::istringstream folders(value_of("PATH"));
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (access((fs::path(folder) / command).c_str(), X_OK) == 0)
            return fs::canonical(fs::path(folder) / command, absent);
    }
    return {};
}

bool is_open_mpi_launcher(const std::string& word) {
    const std::string name = fs::path(word).filename();
    if (!name.starts_with("mpiexec") && !name.starts_with("mpirun") && name != "orterun") return false;
    const fs::path program = resolved(word);
    return program.filename() == "orterun" ||
           (program.filename() == "mpirun" && fs::exists(program.parent_path() / "ompi_info"));
}

}  // namespace

void preload_tracer() {
    const fs::path library = preload_library();
    if (!fs::exists(library)) throw Error("{} is missing. Install Commtrail with 'make install'.", library.string());
    if (library.string().find(':') != std::string::npos)
        throw Error("{} cannot be preloaded from a path with a colon", library.string());
    if (needs_search_path()) append_to("LD_LIBRARY_PATH", library.parent_path(), ':');
    // Last, since a sanitizer's runtime insists on being first.
    append_to("LD_PRELOAD", needs_search_path() ? library.filename() : library, ':');
}

// Hydra and Slurm pass the whole environment on. Open MPI passes only what it is told to, by -x or by a list in a
// variable, and refuses to be told both ways.
std::vector<std::string> forwarding_environment(std::vector<std::string> command) {
    const auto launcher = std::find_if(command.begin(), command.end(), is_open_mpi_launcher);
    std::vector<std::string> variables{"LD_PRELOAD"};
    if (needs_search_path()) variables.emplace_back("LD_LIBRARY_PATH");
    for (const Setting& setting : all_settings()) {
        if (std::getenv(setting.variable().c_str()) != nullptr) variables.push_back(setting.variable());
    }
    if (!value_of("OMPI_MCA_mca_base_env_list").empty()) {
        for (const std::string& variable : variables) append_to("OMPI_MCA_mca_base_env_list", variable, ';');
        return command;
    }
    const auto list = std::find(launcher, command.end(), "mca_base_env_list");
    if (list != command.end() && list + 1 != command.end()) {
        for (const std::string& variable : variables) list[1] += ";" + variable;
        return command;
    }
    std::vector<std::string> told;
    for (auto word = command.begin(); word != command.end(); ++word) {
        told.push_back(*word);
        if (word != launcher && (word < launcher || *word != ":")) continue;
        for (const std::string& variable : variables) told.insert(told.end(), {"-x", variable});
    }
    return told;
}

void become(std::vector<std::string> command) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    execvp(words[0], words.data());
    const int error = errno;
    fmt::print(stderr, "commtrail: cannot run {}: {}\n", command[0], std::strerror(error));
    std::_Exit(error == ENOENT ? 127 : 126);
}

int ChildStatus::pass_on() const {
    if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    std::raise(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

ChildStatus run_to_end(const std::vector<std::string>& command) {
    sigset_t awaited;
    sigset_t earlier;
    sigemptyset(&awaited);
    for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&awaited, number);
    sigprocmask(SIG_BLOCK, &awaited, &earlier);
    const auto on_child = std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, the status would be lost.
    const pid_t child = fork();
    if (child < 0) throw Error("cannot start {}: {}", command[0], std::strerror(errno));
    if (child == 0) {
        std::signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &earlier, nullptr);
        become(command);
    }
    ChildStatus status;
    while (waitpid(child, &status.wait_status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(&awaited, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
        // The terminal's Ctrl-C has reached the child too, and a launcher takes a second one as "do not clean up".
        if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP) kill(child, signal.si_signo);
    }
    // What was meant for the job must not end the recovery. A later signal may: recovery can be run again.
    for (const timespec at_once{}; sigtimedwait(&awaited, nullptr, &at_once) > 0;) {
    }
    sigprocmask(SIG_SETMASK, &earlier, nullptr);
    return status;
}

}  // namespace commtrail::cli
