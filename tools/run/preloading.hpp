// Gets the tracer into the processes that this one starts.
#pragma once

#include <string>
#include <vector>

namespace commtrail::cli {

/// Adds the tracer to this process's LD_PRELOAD.
void preload_tracer();

/// The names of the variables that a rank needs in order to be traced.
std::vector<std::string> tracer_variables();

}  // namespace commtrail::cli
