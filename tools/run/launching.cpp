#include "tools/run/launching.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "output/base/error.hpp"
#include "output/base/host.hpp"
#include "output/base/terminal.hpp"

namespace commtrail::cli {
namespace {

// As a shell has them.
constexpr int exit_cannot_run = 126;
constexpr int exit_not_found = 127;

}  // namespace

void append_to(const char* variable, const std::string& word, char separator) {
    const std::string earlier = environment_value(variable);
    setenv(variable, (earlier.empty() ? word : earlier + separator + word).c_str(), 1);
}

bool has_name_of_launcher(const std::string& word) {
    const std::string name = std::filesystem::path(word).filename();
    const std::string stem = name.substr(0, name.find_first_of(".-_"));
    return stem == "mpiexec" || stem == "mpirun" || name == "orterun" || name == "prterun" || name == "prun" ||
           name == "oshrun" || name == "srun";
}

std::string output_of(const std::vector<std::string>& command) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw Error("cannot start {}: {}", command[0], std::strerror(errno));
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
        become(command);
    }
    close(ends[1]);
    std::string output;
    char piece[4096];
    for (ssize_t size = 0; (size = read(ends[0], piece, sizeof piece)) > 0;) output.append(piece, piece + size);
    close(ends[0]);
    if (child > 0) waitpid(child, nullptr, 0);
    return output;
}

void become(std::vector<std::string> command) {
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    execvp(words[0], words.data());
    const int error = errno;
    const bool is_here = error == ENOENT && find_program(command[0]).empty() && !find_program(command[0], ".").empty();
    print_message(stderr, "commtrail: cannot run {}: {}{}\n", command[0], std::strerror(error),
                  is_here ? fmt::format("; did you mean ./{}?", command[0]) : "");
    std::_Exit(error == ENOENT ? exit_not_found : exit_cannot_run);
}

bool ChildStatus::never_ran() const {
    return WIFEXITED(wait_status) &&
           (WEXITSTATUS(wait_status) == exit_not_found || WEXITSTATUS(wait_status) == exit_cannot_run);
}

std::string ChildStatus::failure() const {
    if (WIFSIGNALED(wait_status)) return fmt::format("was ended by signal {}", WTERMSIG(wait_status));
    return WEXITSTATUS(wait_status) != 0 ? fmt::format("failed with status {}", WEXITSTATUS(wait_status)) : "";
}

int ChildStatus::pass_on() const {
    if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(wait_status), SIG_DFL);
    std::raise(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

ChildStatus run_to_end(const std::vector<std::string>& command, const std::function<void()>& watch) {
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
    for (timespec pause{0, 20'000'000}; waitpid(child, &status.wait_status, WNOHANG) == 0;) {
        watch();
        pause.tv_nsec = std::min(pause.tv_nsec + pause.tv_nsec / 32, 999'999'999L);
        siginfo_t signal;
        if (sigtimedwait(&awaited, &signal, &pause) < 0 || signal.si_signo == SIGCHLD) continue;
        // The terminal's Ctrl-C has reached the child too, and a launcher takes a second one as "do not clean up".
        if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP) kill(child, signal.si_signo);
    }
    std::signal(SIGPIPE, SIG_IGN);  // The reader of standard error may be gone.
    // What was meant for the job must not end the recovery. A later signal may: recovery can be run again.
    for (const timespec at_once{}; sigtimedwait(&awaited, nullptr, &at_once) > 0;) {
    }
    sigprocmask(SIG_SETMASK, &earlier, nullptr);
    return status;
}

}  // namespace commtrail::cli
