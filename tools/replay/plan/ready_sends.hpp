// A ready send is erroneous unless its receive has been posted. A program makes sure of that by synchronising.
#pragma once

#include "tools/replay/plan/replay_team.hpp"
#include "tools/replay/plan/script.hpp"

namespace commtrail::replay {

/// Collective. Makes ready sends standard ones if the replay lacks something that the program may have synchronised
/// by: a call or wait that is left out, file I/O, or the contents of a window.
void secure_ready_sends(ReplayTeam& team, const Definitions& definitions, Script& script);

}  // namespace commtrail::replay
