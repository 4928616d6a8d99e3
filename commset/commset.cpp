#include "commset/commset.hpp"

namespace commtrail {

const Group* CommSet::peers(CommId comm, WorldRank process) const {
    const Communicator& communicator = comms[comm];
    if (communicator.is_self()) return nullptr;
    const Group& first = groups[communicator.group];
    return communicator.is_inter() && first.rank_of(process) != Rank::none ? &groups[communicator.other] : &first;
}

WorldRank CommSet::world_rank(CommId comm, WorldRank process, Rank peer) const {
    if (!comms.contains(comm) || raw(peer) < 0) return WorldRank::none;
    const Group* group = peers(comm, process);
    return group != nullptr ? group->member(peer) : process;
}

std::vector<WorldRank> CommSet::members(CommId comm, WorldRank process) const {
    const Communicator& communicator = comms[comm];
    if (communicator.is_self()) return {process};
    std::vector<WorldRank> result = groups[communicator.group].members();
    if (communicator.is_inter()) {
        const std::vector<WorldRank> other = groups[communicator.other].members();
        result.insert(result.end(), other.begin(), other.end());
    }
    return result;
}

}  // namespace commtrail
