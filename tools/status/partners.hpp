// Which ranks a need waits for, by MPI's rules for matching messages and collectives.
#pragma once

#include <deque>

#include "tools/status/wait_graph.hpp"
#include "tools/status/window_partners.hpp"

namespace commtrail {

/// Some ranks, as a node of the graph that proceeds when they do.
struct Awaited {
    WaitGraph::Node node = 0;
    std::vector<WorldRank> ranks{};  ///< In order.
    bool is_wildcard = false;
    bool needs_all = false;  ///< A collective cannot end before each of them has come.
    std::string label{};
};

/// What is known of one need.
struct Outlook {
    const Awaited* blocker = nullptr;  ///< Null if no rank is known to block it.
    /// It has a partner, which is outside MPI. The data of a large message may move only once that calls MPI again.
    const Awaited* idle_partner = nullptr;
    bool seems_met = false;  ///< Though the events that were read do not prove it.
    bool is_guess = false;   ///< The call may well be waiting for something other than `blocker`.
};

class Partners {
public:
    /// The messages in flight that the earlier needs of one call have taken.
    using Claims = std::map<Channel, uint64_t>;

    /// Adds a node for each rank to the empty `graph`, so that a rank's number is that of its node.
    Partners(const JournalTrace& trace, const Tails& tails, WaitGraph& graph);

    Outlook of(const Need& need, WorldRank rank, Claims& claims);
    /// Whether a message for a receive may be older than the events that were read.
    bool may_have_backlog(const Need& receive, WorldRank rank) const;

private:
    using Numbered = std::tuple<Object, WorldRank, uint64_t>;

    Outlook sender_for(const Need& need, WorldRank rank, Claims& claims);
    Outlook receiver_for(const Need& need, WorldRank rank) const;
    Outlook holders_for(const Need& need, WorldRank rank);
    Outlook targets_for_start(const Need& need, WorldRank rank);
    const Awaited* absentees_of(const Need& need, WorldRank rank);
    bool has_arrived(WorldRank member, const Need& need, WorldRank waiter) const;
    bool has_freed_without(WorldRank member, const Need& need, WorldRank waiter) const;
    void add_entry(const journal::OpenHandle& entry, const journal::PlacedJournal& process);
    void post(const Need& need, WorldRank rank);
    Channel envelope_of(const Need& receive, WorldRank rank) const;
    Awaited awaited(std::vector<WorldRank> ranks, WaitGraph::Needs needs);
    /// The same at a lasting address. Null if there are no ranks.
    Awaited* kept(std::vector<WorldRank> ranks, WaitGraph::Needs needs);

    const JournalTrace& trace_;
    const Definitions& definitions_;
    const Tails& tails_;
    WaitGraph& graph_;
    bool is_live_ = trace_.is_live();
    WindowPartners windows_{trace_, tails_};
    Table<WorldRank, Awaited> ranks_;
    std::set<WorldRank> in_mpi_;
    std::set<Channel> receives_;  ///< That are posted. A wildcard source is `WorldRank::none`.
    std::set<Channel> large_sends_;
    std::map<std::pair<Object, WorldRank>, uint64_t> collectives_begun_;
    std::map<Numbered, Need> open_collectives_;
    std::map<Numbered, uint64_t> starts_;  ///< Of the requests of collectives.
    std::map<const Group*, Awaited> wildcards_;
    std::map<
        std::tuple<Need::Kind, Object, const Group*, uint64_t, uint64_t, Operation, bool, Rank, RequiredParticipants>,
        Awaited>
        absentees_;
    std::map<std::tuple<Object, Rank, bool>, const Awaited*> holders_;
    std::map<Object, const Awaited*> window_members_;
    std::deque<Awaited> kept_;
};

}  // namespace commtrail
