// Spells the arguments of a need for a status.
#pragma once

#include "tools/status/need.hpp"
#include "tools/status/status.hpp"

namespace commtrail {

OpenRequest describe_need(const Definitions& definitions, const Need& need, WorldRank rank);
/// Makes them the arguments of the thread's call.
void show_arguments(const OpenRequest& arguments, ThreadStatus& thread);

}  // namespace commtrail
