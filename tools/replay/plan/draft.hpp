// Turns the events of one rank into its script. No other rank is asked, so messages are not yet paired or live.
#pragma once

#include "output/stream/trace.hpp"
#include "tools/replay/plan/script.hpp"

namespace commtrail::replay {

/// Wildcards are bound to what the receive got. Throws an Error at an event that no MPI could perform.
void draft_script(Trace& trace, WorldRank rank, Script& script);

}  // namespace commtrail::replay
