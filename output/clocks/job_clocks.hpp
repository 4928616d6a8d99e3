// The ranks of a finished job check their clocks against their messages, together.
#pragma once

#include "output/journal/files.hpp"
#include "output/journal/local_definitions.hpp"
#include "output/team/team.hpp"

namespace commtrail {

/// Collective over the job, in the order of its ranks, once their journals are finished. Returns this rank's offsets:
/// the two that it has measured, or more if messages would arrive early between those. `least_latency` is half of
/// this rank's quickest round trip to another clock, or 0.
std::vector<ClockOffset> offsets_that_fit_messages(Team& team, const journal::Files& files,
                                                   const journal::Identity& identity, Ticks least_latency);

}  // namespace commtrail
