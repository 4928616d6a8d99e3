#include "tools/replay/plan/blocks.hpp"

namespace commtrail::replay {
namespace {

Bytes divided(Bytes total, int64_t blocks) { return {blocks > 0 ? total.value / static_cast<uint64_t>(blocks) : 0}; }

/// `own` is the total in the direction of the root's one block, and `all` in that of everybody's.
Block rooted(Bytes own, Bytes all, const event::CollectiveEnd& collective, const Membership& membership) {
    if (!is_root(collective.root, membership.rank, membership.is_inter)) return {own};
    if (collective.root == Rank::root_self) return {divided(all, membership.peers)};
    // Another tool does not flag MPI_IN_PLACE, but the missing block shows it.
    const bool in_place = collective.in_place || (own == Bytes{} && all > own && !is_irregular(collective.operation));
    return {in_place && !is_irregular(collective.operation) ? divided(all, membership.size - 1) : own, in_place};
}

Block among_all(Bytes total, int32_t ranks, bool in_place) {
    in_place = in_place || total.value % static_cast<uint64_t>(ranks) != 0;
    return {divided(total, in_place ? ranks - 1 : ranks), in_place};
}

Block scanned(const event::CollectiveEnd& collective, const Membership& membership) {
    const Bytes both = collective.sent + collective.received;
    const Bytes inclusive = divided(both, membership.size + 1);
    const bool fits = inclusive * (static_cast<uint64_t>(raw(membership.rank)) + 1) == collective.received &&
                      inclusive * (static_cast<uint64_t>(membership.size) + 1) == both;
    if (collective.operation == Operation::scan && !collective.in_place && fits) return {inclusive};
    return {divided(both, membership.size - 1), collective.in_place || collective.operation == Operation::scan};
}

}  // namespace

Membership membership_in(const CommSet& set, CommId comm, WorldRank process) {
    const Communicator& communicator = set.comms[comm];
    if (communicator.is_self()) return {Rank{0}, 1, 1};
    const Group* own = &set.groups[communicator.group];
    if (communicator.is_inter() && own->rank_of(process) == Rank::none) own = &set.groups[communicator.other];
    return {own->rank_of(process), own->size(), set.peers(comm, process)->size(), communicator.is_inter()};
}

Block block_of(const event::CollectiveEnd& collective, const Membership& membership) {
    using enum Operation;
    if (collective.neighbourhood) return {};
    switch (collective.operation) {
        case bcast: return {rooted(collective.received, collective.sent, collective, membership).bytes};
        case scatter:
        case scatterv: return rooted(collective.received, collective.sent, collective, membership);
        case reduce:
        case gather:
        case gatherv: return rooted(collective.sent, collective.received, collective, membership);
        case allreduce:
        case allgather:
        case allgatherv:
        case alltoall: return among_all(collective.sent, membership.peers, collective.in_place);
        case reduce_scatter_block: return among_all(collective.sent, membership.size, collective.in_place);
        case scan:
        case exscan: return scanned(collective, membership);
        default: return {{}, collective.in_place};
    }
}

bool divides_two_ways(Operation operation, const Membership& membership) {
    return membership.is_inter &&
           (operation == Operation::reduce_scatter || operation == Operation::reduce_scatter_block);
}

SizeScale scale_for(Operation operation, const Membership& membership, SizeScale wanted) {
    return divides_two_ways(operation, membership) ? SizeScale{std::ceil(wanted.factor)} : wanted;
}

std::pair<uint64_t, uint64_t> blocks_held(Operation operation, Rank root, const Membership& membership) {
    const auto all = static_cast<uint64_t>(membership.peers);
    const uint64_t at_root = is_root(root, membership.rank, membership.is_inter) ? all : 1;
    switch (operation) {
        case Operation::bcast: return {0, 1};
        case Operation::gather: return {1, at_root};
        case Operation::scatter: return {at_root, 1};
        case Operation::allgather: return {1, all};
        case Operation::alltoall: return {all, all};
        case Operation::reduce_scatter_block: return {membership.size, membership.size};
        default: return {1, 1};
    }
}

std::vector<event::BlockSizes> estimate_block_sizes(Operation operation, Rank me, Rank root,
                                                    std::span<const Totals> totals) {
    const auto ranks = static_cast<int32_t>(totals.size());
    const Totals& mine = totals[static_cast<size_t>(raw(me))];
    unsigned __int128 volume = 0;
    for (const Totals& each : totals) volume += each.received.value;
    const auto between = [&](const Totals& from, const Totals& to) {
        const auto product = static_cast<unsigned __int128>(from.sent.value) * to.received.value;
        return Bytes{volume == 0 ? 0 : static_cast<uint64_t>(product / volume)};
    };
    std::vector<event::BlockSizes> block_sizes;
    for (int32_t rank = 0; rank < ranks; ++rank) {
        const Totals& other = totals[static_cast<size_t>(rank)];
        const auto add = [&](Direction direction, Bytes bytes) {
            block_sizes.push_back({direction, Rank{rank}, 1, bytes});
        };
        if (operation == Operation::gatherv) {
            if (me == root) add(Direction::receive, other.sent);
        } else if (operation == Operation::scatterv) {
            if (me == root) add(Direction::send, other.received);
        } else if (operation == Operation::allgatherv) {
            add(Direction::receive, among_all(other.sent, ranks, false).bytes);
        } else if (operation == Operation::reduce_scatter) {
            add(Direction::send, among_all(other.received, ranks, false).bytes);
        } else {
            add(Direction::send, between(mine, other));
            add(Direction::receive, between(other, mine));
        }
    }
    return block_sizes;
}

}  // namespace commtrail::replay
