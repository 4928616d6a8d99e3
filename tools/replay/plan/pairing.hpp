// Finds the other side of each message, epoch and collective, in the scripts of the other ranks.
#pragma once

#include "tools/replay/plan/input.hpp"

namespace commtrail::replay {

/// Collective. Makes the messages live that have both sides, and lowers `script.collectives` to what all members
/// join. Leaves out a collective on whose size its members disagree, and throws a Refusal at any other disagreement.
///
/// The ranks go through their scripts together, a stretch of recorded time in each round, so that memory holds only
/// what was in flight. Senders tell receivers what they send, and receivers match it and answer.
void pair_steps(ReplayTeam& team, const Input& input, SizeScale scale, Script& script);

}  // namespace commtrail::replay
