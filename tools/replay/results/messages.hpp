// Lists the messages of a replay after it is over, so that writing them does not disturb it.
#pragma once

#include "output/base/output.hpp"
#include "tools/replay/plan/input.hpp"
#include "tools/replay/results/measurements.hpp"

namespace commtrail::replay {

/// Collective. Rank 0 prints a line for each completion to `list`, and writes an mpiuse log to `log`. Either may be
/// null.
void write_messages(ReplayTeam& team, const Input& input, Spool<MessageEvent>& events, Output* list, Output* log);

}  // namespace commtrail::replay
