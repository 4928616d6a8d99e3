// Finds the waits that would never end, before any traffic starts.
#pragma once

#include "tools/replay/plan/survey.hpp"

namespace commtrail::replay {

/// Collective. Postpones each wait that closes a cycle: a send that the recorded MPI buffered and this one may not,
/// or a completion that a log has in an impossible place.
///
/// A cycle needs a step that completed before its partner began. If there is one, the ranks tell rank 0 of their waits,
/// a portion at a time, and it makes a dry run of them.
void prevent_deadlocks(ReplayTeam& team, const Definitions& definitions, const Needs& needs, SizeScale scale,
                       Script& script);

}  // namespace commtrail::replay
