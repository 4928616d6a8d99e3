// Gets the tracer into the processes of a job, on this node and on others.
#pragma once

#include <string>
#include <vector>

namespace commtrail::cli {

/// Adds the tracer to this process's LD_PRELOAD.
void preload_tracer();

/// Changes `command` or the environment, if need be, so that a launcher passes the tracer's variables to other nodes.
std::vector<std::string> forwarding_environment(std::vector<std::string> command);

}  // namespace commtrail::cli
