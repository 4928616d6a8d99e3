// Brings journals from the nodes' scratch folders into the trace folder.
#pragma once

#include "output/base/launcher.hpp"
#include "output/folder/folder.hpp"
#include "output/team/team.hpp"

namespace commtrail {

/// Moves the journal of a process that has ended into the trace folder. Throws an Error, and then leaves it alone.
void hand_in(const journal::Files& journal, const TraceFolder& folder, std::optional<uint64_t> reserve);

struct Gathering {
    TraceFolder from;
    TraceFolder to;
    std::filesystem::path scratch;  ///< What --scratch was on this node. Empty for what it was on the job's first.
    size_t collectors = 0;
    std::optional<uint64_t> reserve;
    /// Set if the launcher has started several tasks, but MPI has made each a world of one. They then meet in the
    /// file system, and the first converts.
    std::optional<LauncherRank> lone_task{};
};

/// Collective. Copies the journals into `to`, and then calls `convert` on the root. If that succeeds and `to` is
/// `from`, the journals of ended processes are deleted from the scratch folders. A failure is an Error on all ranks.
void gather_and_convert(Team& team, const Gathering& gathering, const std::function<void(const TraceFolder&)>& convert);

}  // namespace commtrail
