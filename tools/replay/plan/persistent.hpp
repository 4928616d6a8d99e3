// Members may start their persistent collectives in different orders. The nonblocking collectives that take their place
// in a replay must have one order on each communicator.
#pragma once

#include "tools/replay/plan/input.hpp"

namespace commtrail::replay {

/// Collective. Where the members of a communicator differ in their order, each operation, root and size of its
/// persistent collectives moves to a copy of that communicator, which is added to `input`.
void separate_persistent_collectives(ReplayTeam& team, Input& input, Script& script);

}  // namespace commtrail::replay
