// Which ranks write, or read, for which others.
#pragma once

#include "commset/uuid.hpp"
#include "output/team/relay.hpp"

namespace commtrail {

struct CollectorAssignment {
    int collector = 0;
    std::vector<int> senders{};  ///< The other ranks that a collector serves.
};

/// Ranks are on one node if they have the same host and keep their journals in the same folder.
Uuid node_of(const std::filesystem::path& journals);

/// The assignment of each rank. `wanted` collectors are spread over the nodes, or with 0, one is put on each. Only
/// ranks that `may_collect` do so, and the first must be one of them.
std::vector<CollectorAssignment> assign_collectors(std::span<const Uuid> nodes, const std::vector<bool>& may_collect,
                                                   size_t wanted);

/// Collective. The root always collects. Only a rank that is about to be a collector is asked whether it reaches the
/// trace folder; if it does not, its node is served from elsewhere.
CollectorAssignment choose_collectors(Team& team, const Uuid& node, size_t wanted,
                                      const std::function<bool()>& reaches_folder);

/// Collective. Brings each rank's blobs into the sink of its collector.
void deliver(Team& team, const CollectorAssignment& assignment, std::span<const Blob> blobs, BlobSink* sink,
             TeamError& team_error);

}  // namespace commtrail
