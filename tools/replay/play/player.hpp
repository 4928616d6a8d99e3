// Performs a rank's script, each recorded thread on a thread of its own.
#pragma once

#include "tools/replay/plan/survey.hpp"
#include "tools/replay/results/measurements.hpp"

namespace commtrail::replay {

struct PlayOptions {
    double compute_scale = 1;
    SizeScale size_scale;
    bool over_rma = false;
    bool checks_data = false;
    double stall_seconds = 0;
    Spool<MessageEvent>* messages = nullptr;  ///< Gets every start and completion, if it is set.
};

/// Collective. `origin` is the recorded time at which the ranks start together. A fault ends the job.
std::vector<Measurements> play(Team& team, const Definitions& definitions, const Script& script, const Needs& needs,
                               Ticks origin, const PlayOptions& options);

}  // namespace commtrail::replay
