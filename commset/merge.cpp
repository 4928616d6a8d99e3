#include "commset/merge.hpp"

#include <algorithm>

namespace commtrail {
namespace {

/// Drops the members of other jobs, and adds `first` to the ranks of the rest.
Group shifted(Group group, WorldRank first) {
    if (has_strangers(group)) {
        std::vector<WorldRank> members = group.members();
        std::erase(members, WorldRank::none);
        group = Group(members);
    }
    for (Group::Run& run : group.runs()) run.first += raw(first);
    return group;
}

void overlay(std::vector<WorldRank>& known, const Group& group, WorldRank first) {
    const std::vector<WorldRank> members = group.members();
    known.resize(std::max(known.size(), members.size()), WorldRank::none);
    for (size_t i = 0; i < members.size(); ++i) {
        if (members[i] != WorldRank::none) known[i] = WorldRank{raw(members[i]) + raw(first)};
    }
}

}  // namespace

bool has_strangers(const Group& group) { return group.rank_of(WorldRank::none) != Rank::none; }

GroupId CommSetMerger::intern(Group group) {
    if (const auto found = groups_.find(group); found != groups_.end()) return found->second;
    const GroupId id = merged_.groups.add(group);
    groups_.emplace(std::move(group), id);
    return id;
}

void CommSetMerger::add_comm(const CommSet& local, const Communicator& comm, WorldRank first, IdMap& ids) {
    const Communicator row{comm.uuid,      ids(comm.group),   ids(comm.other), ids(comm.parent),
                           ids(comm.name), ids(comm.creator), ids(comm.site)};
    const CommId id = comms_.intern(row, is_first_set_);
    ids.add(id);
    if (id == CommId::none) return;
    // The member that was merged first may not have known the name or the parent.
    Communicator& merged = merged_.comms[id];
    if (merged.name == NameId::none) merged.name = row.name;
    if (merged.parent == CommId::none && row.parent < id) merged.parent = row.parent;

    const auto is_partial = [&](GroupId group) {
        return group != GroupId::none && local.groups[group].size() != merged_.groups[ids(group)].size();
    };
    if (!is_partial(comm.group) && !is_partial(comm.other)) return;
    auto& [group, other] = across_jobs_[id];
    overlay(group, local.groups[comm.group], first);
    if (comm.is_inter()) overlay(other, local.groups[comm.other], first);
}

void CommSetMerger::add(const CommSet& local, WorldRank first, IdMap& ids) {
    for (const Group& group : local.groups) ids.add(intern(shifted(group, first)));
    if (is_first_set_) merged_.comms.reserve(local.comms.size());
    comms_.rewind();
    windows_.rewind();
    files_.rewind();
    for (const Communicator& comm : local.comms) add_comm(local, comm, first, ids);
    for (const Window& window : local.windows) {
        const NameId name = ids(window.name);
        const WindowId id = windows_.intern(
            {window.uuid, ids(window.comm), name, ids(window.creator), ids(window.site)}, is_first_set_);
        if (id != WindowId::none && merged_.windows[id].name == NameId::none) merged_.windows[id].name = name;
        ids.add(id);
    }
    for (const OpenFile& file : local.files)
        ids.add(files_.intern({file.uuid, ids(file.comm), ids(file.path)}, is_first_set_));
    for (const auto& [comm, topology] : local.topologies) merged_.topologies.try_emplace(ids(comm), topology);
    is_first_set_ = false;
}

WorldRank CommSetMerger::join_jobs(WorldRank next) {
    const auto complete = [&](Members& members) {
        for (WorldRank& member : members) {
            if (member == WorldRank::none) member = std::exchange(next, WorldRank{raw(next) + 1});
        }
        return members.empty() ? GroupId::none : intern(Group(members));
    };
    for (auto& [id, sides] : std::exchange(across_jobs_, {})) {
        merged_.comms[id].group = complete(sides.first);
        merged_.comms[id].other = complete(sides.second);
    }
    return next;
}

}  // namespace commtrail
