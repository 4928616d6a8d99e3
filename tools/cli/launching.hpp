// Starts the user's command with the tracer preloaded.
#pragma once

#include <string>
#include <vector>

namespace commtrail::cli {

/// Adds the tracer to this process's LD_PRELOAD.
void preload_tracer();

/// `command`, changed if need be so that its launcher passes the tracer's variables to ranks on other nodes.
std::vector<std::string> forwarding_environment(std::vector<std::string> command);

/// Replaces this process with `command`, or exits as a shell does when it cannot.
[[noreturn]] void become(std::vector<std::string> command);

struct ChildStatus {
    int wait_status = 0;

    /// The child's exit status. If a signal ended the child, it ends this process too.
    int pass_on() const;
};

/// Runs `command`, and passes on the signals that this process gets meanwhile.
ChildStatus run_to_end(const std::vector<std::string>& command);

}  // namespace commtrail::cli
