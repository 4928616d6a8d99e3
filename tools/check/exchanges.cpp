#include "tools/check/exchanges.hpp"

#include <algorithm>

namespace commtrail::checking {
namespace {

using Member = CollectiveMember;
using Visit = std::function<bool(const Member&, const Member&)>;

void visit_listed_blocks(const Definitions& definitions, const Collective<CollectiveCall>& collective,
                         const Visit& visit) {
    std::map<WorldRank, const Member*> by_rank;
    for (const Member& member : collective.members) by_rank[member.rank] = &member;
    for (const Member& receiver : collective.members) {
        if (!receiver.began.note.block_sizes) continue;
        for (const event::BlockSizes& run : *receiver.began.note.block_sizes) {
            if (run.direction != Direction::receive || run.bytes == Bytes{} || raw(run.first) < 0) continue;
            const int64_t end =
                std::min<int64_t>(int64_t{raw(run.first)} + run.ranks, static_cast<int64_t>(collective.expected));
            for (int64_t peer = raw(run.first); peer < end; ++peer) {
                const auto sender =
                    by_rank.find(definitions.world_rank(collective.comm, receiver.rank, static_cast<Rank>(peer)));
                if (sender != by_rank.end() && !visit(*sender->second, receiver)) return;
            }
        }
    }
}

}  // namespace

NameId type_of(const Member& member, Direction direction) {
    using enum Operation;
    const event::CollectiveEnd& what = member.what;
    const CallArguments& arguments = member.began.note.arguments;
    if ((direction == Direction::send ? what.sent : what.received) == Bytes{}) return NameId::none;
    switch (what.operation) {
        case bcast:
        case reduce:
        case allreduce:
        case reduce_scatter_block:
        case scan:
        case exscan: return arguments.send_type;
        case reduce_scatter: return arguments.receive_type;
        default: break;
    }
    const bool sends_from_its_result = what.in_place && !has_root(what.operation);
    return direction == Direction::send && !sends_from_its_result ? arguments.send_type : arguments.receive_type;
}

bool have_one_type(std::span<const Member> members) {
    NameId common = NameId::none;
    for (const Member& member : members) {
        for (const NameId type : {type_of(member, Direction::send), type_of(member, Direction::receive)}) {
            if (common == NameId::none) common = type;
            if (type != NameId::none && type != common) return false;
        }
    }
    return true;
}

void for_each_exchange(const Definitions& definitions, const Collective<CollectiveCall>& collective,
                       const Visit& visit) {
    const std::vector<Member>& members = collective.members;
    const event::CollectiveEnd& what = members.front().what;
    if (what.neighbourhood || what.operation == Operation::alltoallv)
        return visit_listed_blocks(definitions, collective, visit);
    if (has_root(what.operation)) {
        const auto root = std::find_if(members.begin(), members.end(), [&](const Member& member) {
            return named_root(definitions, collective.comm, member.rank, member.what.root) == member.rank;
        });
        const bool root_sends = what.operation == Operation::bcast || what.operation == Operation::scatter ||
                                what.operation == Operation::scatterv;
        for (const Member& member : members) {
            if (root == members.end() || !(root_sends ? visit(*root, member) : visit(member, *root))) return;
        }
        return;
    }
    // The groups of an intercommunicator may send each other different types.
    if (definitions.comms[collective.comm].is_inter()) return;
    // Each sends to each, so one member of each type stands for the others.
    std::map<NameId, const Member*> senders;
    std::map<NameId, const Member*> receivers;
    for (const Member& member : members) {
        senders.try_emplace(type_of(member, Direction::send), &member);
        receivers.try_emplace(type_of(member, Direction::receive), &member);
    }
    for (const auto& [sent, sender] : senders) {
        for (const auto& [received, receiver] : receivers) {
            if (!visit(*sender, *receiver)) return;
        }
    }
}

}  // namespace commtrail::checking
