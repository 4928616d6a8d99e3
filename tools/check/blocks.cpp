#include "tools/check/blocks.hpp"

#include <array>

#include "output/matching/participants.hpp"
#include "output/mpi/collective_rules.hpp"

namespace commtrail::checking {
namespace {

using event::BlockSizes;

/// A member's blocks, in the form of BlockSizes events whatever the operation.
class Blocks {
public:
    Blocks(const Definitions& definitions, const Contribution& member, Rank rank, bool in_second_group, bool detailed)
        : what_(*member.what),
          block_sizes_(member.block_sizes),
          detailed_(detailed),
          in_second_group_(in_second_group),
          rank_(rank) {
        const Communicator& comm = definitions.comms[what_.comm];
        is_inter_ = comm.is_inter();
        peers_ = static_cast<uint32_t>(definitions.groups[peer_side() ? comm.other : comm.group].size());
    }

    Rank rank() const { return rank_; }
    bool side() const { return in_second_group_; }
    bool peer_side() const { return is_inter_ && !in_second_group_; }

    /// Includes the block that the member sends to itself, whose size may be wrong.
    template <typename Visit>
    void for_each(Visit visit) const {
        using enum Operation;
        using enum Direction;
        const auto evenly = [&](Direction direction, uint64_t blocks) {
            if (blocks > 0) visit(BlockSizes{direction, Rank{0}, peers_, {bytes(direction).value / blocks}});
        };
        const auto listed = [&](Direction direction, Direction listed_as) {
            for (const BlockSizes& run : block_sizes_) {
                if (run.direction == listed_as) visit(BlockSizes{direction, run.first, run.ranks, run.bytes});
            }
        };
        const auto rooted = [&](Direction at_root, bool varies) {
            const Direction elsewhere = at_root == send ? receive : send;
            if (is_root(what_.root, rank_, is_inter_)) {
                const bool in_place = detailed_ ? what_.in_place : !is_inter_ && bytes(elsewhere).value == 0;
                varies ? listed(at_root, at_root) : evenly(at_root, peers_ - (in_place ? 1 : 0));
            } else if (raw(what_.root) >= 0) {
                visit(BlockSizes{elsewhere, what_.root, 1, bytes(elsewhere)});
            }
        };
        const uint64_t others = peers_ - (what_.in_place ? 1 : 0);
        if (!is_comparable()) return;
        if (what_.neighbourhood) {
            listed(send, send);
            return listed(receive, receive);
        }
        switch (what_.operation) {
            case bcast:
            case scatter:
            case scatterv: return rooted(send, what_.operation == scatterv);
            case reduce:
            case gather:
            case gatherv: return rooted(receive, what_.operation == gatherv);
            case allgatherv: evenly(send, others); return listed(receive, receive);
            case alltoallv:
            case alltoallw: listed(send, what_.in_place ? receive : send); return listed(receive, receive);
            case reduce_scatter: listed(send, send); return evenly(receive, others);
            case scan:
            case exscan: {
                const uint64_t blocks = what_.operation == scan ? others + (what_.in_place ? 0 : 1) : peers_ - 1;
                const Bytes block{(what_.sent + what_.received).value / std::max<uint64_t>(blocks, 1)};
                visit(BlockSizes{send, Rank{0}, peers_, block});
                return visit(BlockSizes{receive, Rank{0}, peers_, block});
            }
            default: evenly(send, others); return evenly(receive, others);
        }
    }

private:
    Bytes bytes(Direction direction) const { return direction == Direction::send ? what_.sent : what_.received; }

    bool is_comparable() const {
        using enum Operation;
        const Operation operation = what_.operation;
        if (what_.neighbourhood) return detailed_;
        // Each group of an intercommunicator cuts the vector in its own way.
        if (is_inter_ && (operation == reduce_scatter || operation == reduce_scatter_block)) return false;
        return detailed_ || !is_irregular(operation);
    }

    const event::CollectiveEnd& what_;
    std::span<const BlockSizes> block_sizes_;
    bool detailed_;
    bool is_inter_;
    bool in_second_group_;
    Rank rank_;
    uint32_t peers_;
};

/// A checksum, which avoids a look at every pair. Each member gets a pseudo-random weight. The blocks of a sender,
/// weighted by their receivers, must add up to the same sum as the blocks that those receivers expect from it.
std::optional<size_t> find_wrong_sender(std::span<const Blocks> members) {
    struct Slot {
        uint64_t weights_below = 0;
        uint64_t expected = 0;  ///< At first, as the step from the rank below.
    };
    std::array<std::vector<Slot>, 2> sides;
    const auto index = [](const Blocks& member) { return static_cast<size_t>(raw(member.rank())); };
    const auto weight = [&](const Blocks& member) { return WordPair::Hash{}({index(member), 0}); };
    for (const Blocks& member : members) {
        std::vector<Slot>& side = sides.at(member.side() ? 1 : 0);
        side.resize(std::max(side.size(), index(member) + 2));
        side[index(member) + 1].weights_below = weight(member);
    }
    const auto sum_up = [&](uint64_t Slot::*part) {
        for (std::vector<Slot>& side : sides) {
            for (size_t rank = 1; rank < side.size(); ++rank) side[rank].*part += side[rank - 1].*part;
        }
    };
    sum_up(&Slot::weights_below);

    std::vector<uint64_t> sent(members.size());
    for (size_t i = 0; i < members.size(); ++i) {
        const Blocks& member = members[i];
        std::vector<Slot>& peers = sides.at(member.peer_side() ? 1 : 0);
        if (peers.empty()) continue;
        member.for_each([&](const BlockSizes& run) {
            const size_t first = std::min<size_t>(static_cast<uint32_t>(run.first), peers.size() - 1);
            const size_t end = std::min(first + run.ranks, peers.size() - 1);
            const bool has_own = member.side() == member.peer_side() && first <= index(member) && index(member) < end;
            const uint64_t weighed = run.bytes.value * weight(member);
            if (run.direction == Direction::send) {
                sent[i] += run.bytes.value * (peers[end].weights_below - peers[first].weights_below);
                sent[i] -= has_own ? weighed : 0;
            } else {
                peers[first].expected += weighed;
                peers[end].expected -= weighed;
                sent[i] += has_own ? weighed : 0;
            }
        });
    }
    sum_up(&Slot::expected);
    for (size_t i = 0; i < members.size(); ++i) {
        if (sent[i] != sides.at(members[i].side() ? 1 : 0)[index(members[i])].expected) return i;
    }
    return std::nullopt;
}

/// A member's blocks in one direction, by rank.
class BlockList {
public:
    BlockList(const Blocks& member, Direction direction) {
        member.for_each([&](const BlockSizes& run) {
            if (run.direction != direction) return;
            steps_[raw(run.first)] += run.bytes.value;
            steps_[int64_t{raw(run.first)} + run.ranks] -= run.bytes.value;
        });
        uint64_t level = 0;
        for (auto& [rank, step] : steps_) step = level += step;
    }
    Bytes at(Rank rank) const {
        const auto next = steps_.upper_bound(raw(rank));
        return {next == steps_.begin() ? 0 : std::prev(next)->second};
    }

private:
    std::map<int64_t, uint64_t> steps_;  ///< The size from each of these ranks to the next.
};

}  // namespace

Rank SizeComparer::rank_in(GroupId group, WorldRank process) {
    constexpr size_t few_runs = 8;
    const Group& members = definitions_.groups[group];
    if (members.runs().size() <= few_runs) return members.rank_of(process);
    auto& ranks = ranks_[group];
    if (ranks.empty()) {
        for (const WorldRank member : members.members()) ranks.emplace(member, static_cast<Rank>(ranks.size()));
    }
    const auto found = ranks.find(process);
    return found == ranks.end() ? Rank::none : found->second;
}

std::optional<SizeConflict> SizeComparer::find_conflict(std::span<const Contribution> members) {
    std::vector<Blocks> blocks;
    blocks.reserve(members.size());
    for (const Contribution& member : members) {
        const Communicator& comm = definitions_.comms[member.what->comm];
        Rank rank = rank_in(comm.group, member.rank);
        const bool in_second_group = comm.is_inter() && rank == Rank::none;
        if (in_second_group) rank = rank_in(comm.other, member.rank);
        if (rank == Rank::none) return std::nullopt;  // A flawed trace: the caller is no member.
        blocks.emplace_back(definitions_, member, rank, in_second_group, detailed_);
    }
    const std::optional<size_t> sender = find_wrong_sender(blocks);
    if (!sender) return std::nullopt;
    const Blocks& source = blocks[*sender];
    const BlockList outgoing(source, Direction::send);
    for (size_t receiver = 0; receiver < blocks.size(); ++receiver) {
        if (receiver == *sender || blocks[receiver].side() != source.peer_side()) continue;
        const Bytes sent = outgoing.at(blocks[receiver].rank());
        const Bytes expected = BlockList(blocks[receiver], Direction::receive).at(source.rank());
        if (sent != expected) return SizeConflict{*sender, receiver, sent, expected};
    }
    return std::nullopt;
}

}  // namespace commtrail::checking
