// Writes the archive of a job that has gone, on all cores of all processes of a team.
#pragma once

#include <functional>

#include "output/folder/staging.hpp"
#include "output/merge/outcome.hpp"
#include "output/team/team.hpp"

namespace commtrail {

using RankWriter = std::function<Outcome(WorldRank, otf2::Writer&)>;

/// Collective. Writes an archive into the area of `to`, which only the root has, and returns the summary there. Each
/// process calls `write_rank` for one range of ranks, and the ranges have about equally many events by the counts in
/// `definitions`. A failure is an Error on all processes.
std::string write_archive(Team& team, Definitions definitions, const RankWriter& write_rank, const Staging* to,
                          std::optional<uint64_t> reserve);

}  // namespace commtrail
