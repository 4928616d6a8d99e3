// Performs a rank's script, each recorded thread on a thread of its own.
#pragma once

#include "tools/replay/plan/survey.hpp"
#include "tools/replay/play/clock.hpp"
#include "tools/replay/play/options.hpp"
#include "tools/replay/results/measurements.hpp"

namespace commtrail::replay {

/// Collective. `origin` is the recorded time at which the ranks start together. A fault ends the job.
std::vector<Measurements> play(ReplayTeam& team, const Definitions& definitions, const Script& script,
                               const Needs& needs, Ticks origin, Clock& clock, const PlayOptions& options);

}  // namespace commtrail::replay
