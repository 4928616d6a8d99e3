// The communicators of a process or of a whole trace, with their groups, windows and open files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "commset/group.hpp"
#include "commset/table.hpp"
#include "commset/uuid.hpp"

namespace commtrail {

struct Communicator {
    Uuid uuid{};                        ///< Nil in a trace that another tool wrote.
    GroupId group = GroupId::none;      ///< None for MPI_COMM_SELF, which all ranks share.
    GroupId other = GroupId::none;      ///< The second group of an intercommunicator.
    CommId parent = CommId::none;       ///< Always a lower id than this one's.
    NameId name = NameId::none;         ///< The last name that MPI_Comm_set_name gave it.
    RegionId creator = RegionId::none;  ///< The MPI function that made it.
    SiteId site = SiteId::none;         ///< Where that function was called.

    bool is_inter() const { return other != GroupId::none; }
    bool is_self() const { return group == GroupId::none; }
};

struct CartesianTopology {
    std::vector<int32_t> sizes;
    std::vector<int32_t> periodic;
};

struct Window {
    Uuid uuid{};
    CommId comm = CommId::none;
    NameId name = NameId::none;
    RegionId creator = RegionId::none;
    SiteId site = SiteId::none;
};

/// One MPI_File_open, shared by the ranks of `comm`.
struct OpenFile {
    Uuid uuid{};
    CommId comm = CommId::none;
    NameId path = NameId::none;
};

struct CommSet {
    Table<GroupId, Group> groups;
    Table<CommId, Communicator> comms;
    Table<WindowId, Window> windows;
    Table<FileId, OpenFile> files;
    std::map<CommId, CartesianTopology> topologies;

    /// The group that the ranks in `process`'s events on `comm` refer to. Null for MPI_COMM_SELF.
    const Group* peers(CommId comm, WorldRank process) const;
    /// The process that `process` means by `peer` on `comm`, or `WorldRank::none`.
    WorldRank world_rank(CommId comm, WorldRank process, Rank peer) const;
    /// All processes of `comm` as `process` sees it: both groups of an intercommunicator.
    std::vector<WorldRank> members(CommId comm, WorldRank process) const;
};

}  // namespace commtrail
