// Lists the messages of a replay after it is over, so that writing them does not disturb it.
#pragma once

#include <cstdio>

#include "tools/replay/plan/input.hpp"
#include "tools/replay/results/measurements.hpp"

namespace commtrail::replay {

/// Collective. Rank 0 prints a line for each completion to `listing`, and writes an mpiuse log to `log`. Either may be
/// null.
void write_messages(Team& team, const Input& input, Spool<MessageEvent>& events, std::FILE* listing, std::ostream* log);

}  // namespace commtrail::replay
