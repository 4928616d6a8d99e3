// Brings journals from the nodes' scratch folders into the trace folder.
#pragma once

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
};

/// Collective. Copies the journals into `to`, and then calls `convert` on the root. If that succeeds and `to` is
/// `from`, the scratch folders are emptied. A failure is an Error on all ranks.
void gather_and_convert(Team& team, const Gathering& gathering, const std::function<void(const TraceFolder&)>& convert);

}  // namespace commtrail
