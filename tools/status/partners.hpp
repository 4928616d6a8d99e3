// Which ranks a need waits for, by MPI's rules for matching messages and collectives.
#pragma once

#include "tools/status/tail.hpp"
#include "tools/status/wait_graph.hpp"

namespace commtrail {

/// Some ranks, as a node of the graph that proceeds when they do.
struct Awaited {
    WaitGraph::Node node = 0;
    std::vector<WorldRank> ranks{};  ///< In order.
    bool is_wildcard = false;
    bool needs_all = false;  ///< A collective cannot end before each of them has come.
    std::string label{};
};

class Partners {
public:
    /// The messages in flight that the earlier needs of one call have taken.
    using Claims = std::map<Channel, uint64_t>;

    /// Adds a node for each rank to the empty `graph`, so that a rank's number is that of its node.
    Partners(const JournalTrace& trace, const Tails& tails, WaitGraph& graph);

    /// Null if no rank is known to block the need.
    const Awaited* of(const Need& need, WorldRank rank, Claims& claims);
    /// Whether a message for a receive may be older than the events that were read.
    bool may_have_backlog(const Need& receive, WorldRank rank) const;

private:
    const Awaited* sender_for(const Need& need, WorldRank rank, Claims& claims);
    const Awaited* receiver_for(const Need& need, WorldRank rank) const;
    const Awaited* absentees_of(const Need& need, WorldRank rank);
    bool has_arrived(WorldRank member, const Need& need, WorldRank waiter) const;
    bool has_freed_without(WorldRank member, const Need& need, WorldRank waiter) const;
    void post(const Need& need, WorldRank rank);
    Channel envelope_of(const Need& receive, WorldRank rank) const;
    Awaited awaited(std::vector<WorldRank> ranks, WaitGraph::Needs needs);

    const JournalTrace& trace_;
    const Definitions& definitions_;
    const Tails& tails_;
    WaitGraph& graph_;
    bool is_live_ = trace_.is_live();
    Table<WorldRank, Awaited> ranks_;
    std::set<Channel> receives_;  ///< That are posted. A wildcard source is `WorldRank::none`.
    std::map<std::pair<CommId, WorldRank>, uint64_t> collectives_begun_;
    std::map<std::tuple<CommId, WorldRank, uint64_t>, Need> open_collectives_;
    std::map<const Group*, Awaited> wildcards_;
    std::map<std::tuple<Need::Kind, CommId, const Group*, uint64_t, Operation, bool, Rank, RequiredParticipants>,
             Awaited>
        absentees_;
};

}  // namespace commtrail
