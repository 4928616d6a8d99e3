// Finds sends that work only because MPI buffers them, and collectives that work only because it does not synchronise.
//
// The matchers' results become the waits of a dry run, whose positions are times. It covers a window of recent waits,
// so memory does not grow with the trace. A cycle is no fault if a rank in it had a choice: had the send not been
// buffered, a wildcard, a probe or a test might have had another result, and the rank might have gone another way.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "output/matching/matching.hpp"
#include "output/stream/calls.hpp"
#include "tools/dry_run/dry_run.hpp"

namespace commtrail::checking {

struct UnsafeCycle {
    enum class Kind : uint8_t { send, receive, collective };
    /// A rank, and the call in which it would wait for the next one.
    struct Side {
        WorldRank rank = WorldRank::none;
        CallAtSite call{};
        Ticks time{};
        Kind kind = Kind::send;
        bool need_not_wait = false;  ///< MPI is free to buffer it, or not to synchronise it.
        CallAtSite partner{};        ///< The call that starts the other side of its message.
        CommId comm = CommId::none;
        Tag tag = Tag::none;
        Bytes bytes{};
    };

    bool is_collective = false;  ///< No buffered send explains it.
    std::vector<Side> sides{};   ///< The first is the lowest rank among those that can explain it.
    CommId comm = CommId::none;  ///< Of the first.
};

class UnsafeOrder {
public:
    struct Options {
        bool tells_wildcards = false;  ///< Otherwise any receive may have been a choice.
        bool is_foreign = false;       ///< The trace does not tell the mode of a persistent send.
    };
    using Report = std::function<void(const UnsafeCycle&)>;

    UnsafeOrder(const Definitions& definitions, const FunctionKinds& kinds, Options options, Report report);

    // The events, in time order.
    void enter(WorldRank rank, Ticks time, FunctionKind kind) {
        using enum FunctionKind;
        // No event tells what these have found out.
        if (is_one_of(kind, cancel, request_peek)) [[unlikely]]
            mark(rank, ranks_[rank].hidden_choices, time);
        has_partitions_ |= kind == partitioned_init;
    }
    void add(WorldRank rank, Ticks /*time*/, const event::Send& send) {
        ranks_[rank].open_sends += send.request != RequestId::none ? 1 : 0;
    }
    void add(WorldRank rank, Ticks time, const event::SendComplete& complete);
    /// Through a window, a rank can see how far another has got.
    void add(WorldRank rank, Ticks time, const event::RmaSync& /*sync*/) {
        mark(rank, ranks_[rank].hidden_choices, time);
    }
    void add(WorldRank rank, Ticks time, const event::RmaUnlock& /*unlock*/) { add(rank, time, event::RmaSync{}); }

    // What the matchers find. A Note is a CallAtSite, and for a message has the time of its call's Enter as `begin`.
    template <typename Note>
    void matched(const Message<Note>& message, bool was_wildcard) {
        const bool is_guessed = message.lacks_size && !message.is_truncated;
        const bool is_free = was_wildcard || is_guessed || !options_.tells_wildcards;
        if (is_free && message.posted.time < message.received.time)
            add_open_wildcard(message.to, message.posted.time, message.received.time);
        add_wait(message.to,
                 {message.received.time.value,
                  {message.from, message.sent.time.value},
                  nullptr,
                  dry_run::Suspect::none,
                  {message.posted.note.begin, message.received.note, message.sent.note, message.comm, message.tag,
                   message.bytes_sent, Kind::receive, is_free || !must_wait(message.received.note)}});
    }

    template <typename Note>
    void settled(const Message<Note>& message) {
        const FunctionKind starter = kind_of(message.sent.note);
        const SendMode mode = dry_run::send_mode(starter, message.mode);
        if (!message.posted.happened() || mode == SendMode::buffered || mode == SendMode::ready ||
            (options_.is_foreign && starter == FunctionKind::persistent_start) ||
            kind_of(message.send_completed.note) == FunctionKind::request_free)
            return;
        add_wait(message.from,
                 {message.send_completed.time.value,
                  {message.to, message.posted.note.begin.value},
                  nullptr,
                  mode == SendMode::standard ? dry_run::Suspect::buffered_send : dry_run::Suspect::none,
                  {message.sent.time, message.send_completed.note, message.posted.note, message.comm, message.tag,
                   message.bytes_sent, Kind::send, !must_wait(message.send_completed.note)}});
    }

    template <typename Note>
    void probed(const Moment<Note>& probe, const Moment<Note>& sent) {
        if (!sent.happened()) return;
        add_wait(definitions_.locations[probe.location].rank,
                 {.position = probe.time.value,
                  .partner = {definitions_.locations[sent.location].rank, sent.time.value},
                  .note = {.kind = Kind::receive, .is_choice = true}});
    }

    /// Only for one that has all its members, and on which they agree.
    template <typename Note>
    void grouped(const Collective<Note>& collective) {
        const auto& first = collective.members.front();
        // Programs count on freeing not to wait, and persistent collectives may be paired wrongly.
        if (collective.members.size() < 2 || first.what.operation == Operation::destroy_handle ||
            first.what.neighbourhood || first.is_persistent)
            return;
        dry_run::Meeting& meeting = meetings_.emplace_back(serial_, dry_run::Meeting{}).second;
        meeting.members.reserve(collective.members.size());
        for (const auto& member : collective.members) {
            meeting.members.push_back({member.rank, member.began.time.value});
            const bool synchronises = collective.window == WindowId::none &&
                                      required_participants(member.what, false) == RequiredParticipants::all;
            insert(member.rank, {.position = member.ended.time.value,
                                 .meeting = &meeting,
                                 .suspect = synchronises ? dry_run::Suspect::none : dry_run::Suspect::other_wait,
                                 .note = {.started = member.began.time,
                                          .call = member.ended.note,
                                          .comm = collective.comm,
                                          .kind = Kind::collective,
                                          .is_choice = !must_wait(member.ended.note)}});
        }
        count(collective.members.size());
    }

    /// After the matchers have finished.
    void finish() { judge_until(UINT64_MAX); }

    /// Continues a sentence that names the first side's rank and call.
    std::string describe(const UnsafeCycle& cycle) const;

private:
    using Kind = UnsafeCycle::Kind;
    struct WaitNote {
        Ticks started{};  ///< When the operation did.
        CallAtSite call{};
        CallAtSite partner{};
        CommId comm = CommId::none;
        Tag tag = Tag::none;
        Bytes bytes{};
        Kind kind = Kind::send;
        bool is_choice = false;
        uint64_t serial = 0;
    };
    using Wait = dry_run::Wait<WaitNote>;
    using Link = dry_run::DryRun<WaitNote>::Link;
    struct Mark {
        Ticks time;
        Ticks until;
        uint64_t serial;
    };
    struct RankState {
        uint32_t threads = 0;
        bool is_sorted = true;
        int64_t open_sends = 0;
        std::vector<Mark> hidden_choices;
        /// Calls that complete a send and leave others open. MPI gives all sends that it has buffered one handle, so
        /// the trace may have the wrong one.
        std::vector<Mark> unsure_completions;
        /// The spans in which a wildcard receive was open. It might have taken a send that was not buffered.
        std::vector<Mark> open_wildcards;
        Ticks forgotten_until{};  ///< Choices and marks before this time may have left the window.
    };

    FunctionKind kind_of(const CallAtSite& call) const {
        return call.region == RegionId::none ? FunctionKind::user : kinds_[call.region];
    }
    /// Whether a call that completes an operation could not have returned without it.
    bool must_wait(const CallAtSite& call) const {
        using enum FunctionKind;
        const FunctionKind kind = kind_of(call);
        return !is_poll(kind) && !ends_mpi(kind) &&
               !is_one_of(kind, user, wait_any, wait_some, request_free, comm_free);
    }

    void add_wait(WorldRank rank, const Wait& wait) {
        insert(rank, wait);
        count(1);
    }
    void count(uint64_t waits) {
        if ((serial_ += waits) >= next_run_) [[unlikely]]
            move_window();
    }
    void insert(WorldRank rank, const Wait& wait);
    void mark(WorldRank rank, std::vector<Mark>& marks, Ticks time);
    void add_open_wildcard(WorldRank rank, Ticks posted, Ticks received);
    void move_window();
    void judge_until(uint64_t serial);
    bool is_inevitable(std::span<const Link> links) const;
    void report(std::span<const Link> links, const Link& culprit) const;

    const Definitions& definitions_;
    const FunctionKinds& kinds_;
    Options options_;
    Report report_;
    Table<WorldRank, RankState> ranks_;
    dry_run::DryRun<WaitNote> run_;
    std::deque<std::pair<uint64_t, dry_run::Meeting>> meetings_;  ///< With their serial numbers.
    /// The messages of partitioned requests have an order of their own, which the matcher does not know.
    bool has_partitions_ = false;

    /// Waits and marks are numbered as they come. A cycle is judged when its newest wait is at least `margin_` from
    /// both ends of the window, so that the choices around it are there too.
    uint64_t margin_;
    uint64_t serial_ = 0;
    uint64_t judged_ = 0;
    uint64_t next_run_;
};

}  // namespace commtrail::checking
