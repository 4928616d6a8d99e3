// Starts the user's command, and stands in for it towards the shell.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace commtrail::cli {

/// Adds `word` to a list in the environment.
void append_to(const char* variable, const std::string& word, char separator);

/// Whether `word` is mpiexec, srun or the like.
bool has_name_of_launcher(const std::string& word);

/// What `command` prints. Its errors and its status are ignored.
std::string output_of(const std::vector<std::string>& command);

/// Replaces this process with `command`, or exits as a shell does when it cannot.
[[noreturn]] void become(std::vector<std::string> command);

struct ChildStatus {
    int wait_status = 0;

    /// The command was not found, or could not be run. The user has been told.
    bool never_ran() const;
    /// `failed with status 3`, or empty after a success.
    std::string failure() const;
    /// The child's exit status. If a signal ended the child, it ends this process too.
    int pass_on() const;
};

/// Runs `command`, and passes on the signals that this process gets meanwhile. It calls `watch` often at first, and
/// later once a second.
ChildStatus run_to_end(const std::vector<std::string>& command, const std::function<void()>& watch);

}  // namespace commtrail::cli
