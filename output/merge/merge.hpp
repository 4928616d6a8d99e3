// Merges the definitions of processes. Recovery adds them one by one; MPI_Finalize merges them up a tree.
#pragma once

#include "commset/merge.hpp"
#include "output/model/definitions.hpp"

namespace commtrail {

class Merger {
public:
    /// `merged` starts empty, and outlives the merger.
    explicit Merger(Definitions& merged) : merged_(merged), comms_(merged) {}

    /// The ranks of `local`'s job count from `first`.
    IdMap add(const Definitions& local, WorldRank first = WorldRank{0});
    WorldRank join_jobs(WorldRank next) { return comms_.join_jobs(next); }

private:
    Definitions& merged_;
    CommSetMerger comms_;
    std::map<std::string, NameId> names_;
    std::map<std::pair<std::string, Role>, RegionId> regions_;
    std::map<std::pair<std::string, std::string>, ModuleId> modules_;
    std::map<std::tuple<ModuleId, uint64_t, SiteId>, SiteId> sites_;
};

/// `process` under the ids of the merge.
Process mapped(Process process, const IdMap& ids);

}  // namespace commtrail
