// Reads packs with all ranks of a job, of which only a few touch the files.
#pragma once

#include "output/folder/folder.hpp"
#include "output/stream/trace.hpp"
#include "output/team/team.hpp"

namespace commtrail::pack {

/// Collective. The root reads the index, and a collector on each node reads the parts of that node's ranks, each of
/// which then holds the events of the trace's rank with its own number. Null if the root finds no packs. A failure
/// is an Error on all ranks.
std::unique_ptr<Trace> open_together(Team& team, const TraceFolder& folder);

}  // namespace commtrail::pack
