// Pairs sends with receives. See output/matching/matching.hpp for how to use it.
//
// Messages with one envelope do not overtake: the n-th sent goes to the n-th receive *posted*. A trace gives the
// envelope of a receive only when it completes, so a receive is held until those posted before it have completed too.
// For one that stays open long, such as for a stop signal, the envelope is read ahead, so that few are ever held.
// Times decide nothing between processes: a receive may be stamped before its send.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "output/base/prefetch.hpp"
#include "output/matching/long_receives.hpp"
#include "output/matching/process_map.hpp"
#include "output/model/unknown_size.hpp"

namespace commtrail {

template <typename Note>
struct Message {
    CommId comm = CommId::none;
    WorldRank from = WorldRank::none;  ///< None if the event names a rank outside the communicator, or any.
    WorldRank to = WorldRank::none;
    Tag tag = Tag::none;
    SendMode mode = SendMode::standard;
    bool lacks_size = false;  ///< MPI did not tell what arrived. `bytes_received` is that of the send, if there is one.
    bool is_truncated = false;  ///< MPI reported that the message was longer than the buffer.
    /// Unmatched, because MPI did not tell which of several senders a wildcard has received from.
    bool is_ambiguous = false;
    Bytes bytes_sent{};
    Bytes bytes_received{};
    Moment<Note> sent{};
    Moment<Note> send_completed{};  ///< Equal to `sent` for a blocking send.
    Moment<Note> posted{};          ///< Equal to `received` for a blocking receive.
    Moment<Note> received{};
};

/// Each send and each receive ends in exactly one of matched, unmatched and cancelled, or, for a receive, in
/// unfinished. Moments that have not happened (yet) say so.
template <typename Note>
class MessageSink {
public:
    virtual ~MessageSink() = default;
    /// The receive is complete. A nonblocking send may not be.
    virtual void matched(const Message<Note>& /*message*/) {}
    /// Follows `matched` or `unmatched`, when the send has completed too.
    virtual void settled(const Message<Note>& /*message*/) {}
    /// A send (`sent.happened()`) or a completed receive that has no partner in the trace.
    virtual void unmatched(const Message<Note>& /*message*/) {}
    virtual void cancelled(const Message<Note>& /*message*/) {}
    /// A request that never completed: a send (`sent.happened()`), which is matched or unmatched as well, or a receive.
    virtual void unfinished(const Message<Note>& /*message*/) {}
    /// A probe, and the send that it saw. That has not happened if the trace lacks it.
    virtual void probed(const Moment<Note>& /*probe*/, const Moment<Note>& /*sent*/) {}
};

template <typename Note>
class MessageMatcher {
public:
    /// What comes before `start`, the trace's `common_start`, is unmatched.
    MessageMatcher(Trace& trace, MessageSink<Note>& sink, Ticks start = {})
        : MessageMatcher(trace.definitions(), sink, start) {
        long_receives_.emplace(trace);
    }
    /// For events that are not those of a trace. It holds all receives behind an open one, however many.
    MessageMatcher(const Definitions& definitions, MessageSink<Note>& sink, Ticks start = {})
        : definitions_(definitions),
          sink_(sink),
          start_(start),
          live_(definitions),
          channels_(live_.ranks()),
          requests_(live_.ranks()) {
        for (const Location& location : definitions.locations) receivers_.grow_to(location.rank);
    }

    /// Takes any event, and ignores those that are not about messages.
    void add(LocationId at, const Event& event, const Note& note) {
        std::visit(
            [&](const auto& body) {
                if constexpr (requires { this->add(at, event.time, body, note); }) add(at, event.time, body, note);
            },
            event.body);
    }

    void add(LocationId at, Ticks time, const event::Send& send, const Note& note) {
        const WorldRank me = rank(at);
        const Index index = create(send.comm, me, peer(send.comm, me, send.to), send.tag);
        Record& record = records_[index];
        record.mode = send.mode;
        record.bytes_sent = send.bytes;
        record.sent = {at, time, note};
        if (send.request == RequestId::none) {
            record.send_completed = record.sent;
        } else {
            open_request(me, send.request, index);
        }
        offer_send(index);
    }

    /// False if no such send is open, and so none will be settled with this note.
    bool add(LocationId at, Ticks time, const event::SendComplete& complete, const Note& note) {
        const Index index = close_request(rank(at), complete.request, Direction::send);
        if (index == no_index) return false;
        records_[index].send_completed = {at, time, note};
        if (records_[index].stranded) {
            give_up(index);
        } else if (records_[index].decided) {
            settle(index);
        }
        return true;
    }

    void add(LocationId at, Ticks time, const event::ReceivePost& post, const Note& note) {
        const WorldRank me = rank(at);
        const Index index = create(post.comm, peer(post.comm, me, post.from), me, post.tag);
        records_[index].posted = {at, time, note};
        records_[index].request = post.request;
        open_request(me, post.request, index);
        Receiver& receiver = receivers_[me];
        push(receiver.posted, index);
        receiver.most_open = std::max(receiver.most_open, ++receiver.open);
    }

    void add(LocationId at, Ticks time, const event::Receive& receive, const Note& note) {
        const WorldRank me = rank(at);
        Index index = no_index;
        if (receive.request != RequestId::none) index = close_request(me, receive.request, Direction::receive);
        const bool was_posted = index != no_index;
        if (!was_posted) index = create(receive.comm, WorldRank::none, me, receive.tag);
        Record& record = records_[index];
        record.comm = receive.comm;
        record.from = peer(receive.comm, me, receive.from);
        record.tag = receive.tag;
        record.bytes_received = receive.bytes;
        if (is_unknown(receive.bytes)) [[unlikely]] {
            record.lacks_size = true;
            record.is_truncated = is_truncated(receive.bytes);
            record.bytes_received = size_or_room(receive.bytes);
            record.has_wildcard = receive.from == Rank::any || receive.tag == Tag::any;
        }
        record.received = {at, time, note};
        if (was_posted) return close_post(index);
        record.posted = record.received;
        line_up(index);
    }

    void add(LocationId at, Ticks time, const event::Probe& probe, const Note& note) {
        const WorldRank me = rank(at);
        const Index index = create(probe.comm, peer(probe.comm, me, probe.from), me, probe.tag);
        records_[index].is_probe = true;
        records_[index].received = {at, time, note};
        line_up(index);
    }

    void add(LocationId at, Ticks /*time*/, const event::RequestCancelled& cancel, const Note& /*note*/) {
        if (const Index post = close_request(rank(at), cancel.request, Direction::receive); post != no_index) {
            sink_.cancelled(records_[post]);
            close_post(post);
        } else if (const Index send = close_request(rank(at), cancel.request, Direction::send); send != no_index) {
            // An undecided one stays in its channel, which drops it when its turn comes.
            records_[send].withdrawn = true;
            if (records_[send].decided) return destroy(send);
            sink_.cancelled(records_[send]);
            if (records_[send].stranded) destroy(send);
        }
    }

    /// The send or receive of an open request, or null. It is valid until the next event.
    const Message<Note>* open(WorldRank process, RequestId request) {
        const Index* index = requests_.find(process, request_key(process, request));
        return index != nullptr ? &records_[*index] : nullptr;
    }
    size_t open_receives(WorldRank process) const { return receivers_[process].open; }

    /// `location` has no more events. Optional: it keeps what others send to a lost process from piling up.
    void ended(LocationId location) {
        if (live_.end_thread(rank(location))) flush(receivers_[rank(location)]);
    }

    /// An event of `location` will come soon. Optional: it saves waiting for memory.
    void expect(LocationId location) {
        const WorldRank process = rank(location);
        requests_.expect(process);
        channels_.expect(process);
        prefetch(receivers_[process]);
    }

    /// Reports all that is left over, the oldest first.
    void finish() {
        for (Receiver& receiver : receivers_) flush(receiver);
        std::set<std::pair<WorldRank, CommId>> in_doubt;
        const bool are_few = wildcards_.size() <= most_ambiguous;
        for (const Index index : std::exchange(wildcards_, {})) {
            if (are_few && find_sender(records_[index])) {
                offer_receive(index);
                continue;
            }
            in_doubt.emplace(records_[index].to, records_[index].comm);
            records_[index].is_ambiguous = true;
            give_up(index);
        }
        for (Record& record : records_) record.is_ambiguous = in_doubt.contains({record.to, record.comm});
        std::vector<Index> left;
        for (const Line& channel : channels_.take_all()) {
            for (Index index = channel.first; index != no_index; index = records_[index].next) left.push_back(index);
        }
        for (const Index index : by_age(std::move(left))) give_up(index);
        for (const Index index : by_age(requests_.take_all())) abandon(index);
    }

private:
    using Index = uint32_t;
    static constexpr Index no_index = UINT32_MAX;
    /// Once the trace has this many receives held, the envelopes of those that hold them back are read ahead.
    static constexpr size_t most_held = size_t{1} << 12;
    static constexpr size_t most_ambiguous = 1000;

    /// A send, or a receive or probe until it meets its send.
    struct Record : Message<Note> {
        Index next = no_index;
        Index partner = no_index;             ///< The send that a reserved receive has met.
        RequestId request = RequestId::none;  ///< Of a posted receive.
        bool reserved = false;                ///< An open receive that has taken its turn in its channel.
        bool active = false;                  ///< Its request is open.
        bool decided = false;                 ///< A send that is in no channel, or an open receive that is in no line.
        bool stranded = false;                ///< An open send to a process that has ended. It may yet be cancelled.
        bool withdrawn = false;
        bool is_probe = false;
        bool has_wildcard = false;  ///< A completed receive whose sender or tag is not known yet.
    };
    struct Line {
        Index first = no_index;
        Index last = no_index;
    };
    struct Receiver {
        Line posted;
        size_t open = 0;
        size_t most_open = 0;
        size_t held = 0;
    };

    WorldRank rank(LocationId location) const { return definitions_.locations[location].rank; }
    WorldRank peer(CommId comm, WorldRank me, Rank other) const {
        return definitions_.comms.contains(comm) ? definitions_.world_rank(comm, me, other) : WorldRank::none;
    }
    static WordPair envelope(const Record& record) {
        return {WordPair::word(record.from, record.to), WordPair::word(record.comm, record.tag)};
    }

    Index create(CommId comm, WorldRank from, WorldRank to, Tag tag) {
        if (spare_ == no_index) {
            spare_ = static_cast<Index>(records_.size());
            records_.emplace_back();
        }
        const Index index = spare_;
        Record& record = records_[index];
        spare_ = std::exchange(record.next, no_index);
        if (spare_ != no_index) prefetch(records_[spare_]);
        record.comm = comm;
        record.from = from;
        record.to = to;
        record.tag = tag;
        return index;
    }
    void destroy(Index index) {
        Record& record = records_[index];
        record.sent = record.send_completed = record.posted = record.received = {};
        record.bytes_sent = record.bytes_received = {};
        record.active = record.decided = record.stranded = record.withdrawn = record.is_probe = false;
        record.lacks_size = record.is_truncated = record.is_ambiguous = record.has_wildcard = false;
        record.reserved = false;
        record.next = std::exchange(spare_, index);
    }
    void push(Line& line, Index index) {
        (line.first == no_index ? line.first : records_[line.last].next) = index;
        line.last = index;
    }
    Index pop(Line& line) { return std::exchange(line.first, std::exchange(records_[line.first].next, no_index)); }

    std::vector<Index> by_age(std::vector<Index> indices) const {
        const auto age = [&](Index index) {
            const Record& record = records_[index];
            const Moment<Note>& start = record.sent.happened() ? record.sent : record.posted;
            return std::pair(start.time, start.location);
        };
        std::stable_sort(indices.begin(), indices.end(), [&](Index a, Index b) { return age(a) < age(b); });
        return indices;
    }

    void open_request(WorldRank process, RequestId request, Index index) {
        records_[index].active = true;
        const WordPair key = request_key(process, request);
        if (Index* same = requests_.find(process, key)) return abandon(std::exchange(*same, index));
        requests_.insert(process, key, index);
    }
    Index close_request(WorldRank process, RequestId request, Direction direction) {
        const WordPair key = request_key(process, request);
        const Index* open = requests_.find(process, key);
        if (open == nullptr || records_[*open].sent.happened() != (direction == Direction::send)) return no_index;
        const Index index = *open;
        requests_.erase(process, key);
        records_[index].active = false;
        return index;
    }
    void abandon(Index index) {
        Record& record = records_[index];
        record.active = false;
        sink_.unfinished(record);
        if (!record.sent.happened()) return close_post(index);
        if (record.stranded) return give_up(index);
        if (record.decided) destroy(index);
    }

    // The order of posting.

    void line_up(Index index) {
        Receiver& receiver = receivers_[records_[index].to];
        if (receiver.posted.first == no_index) return offer_receive(index);
        push(receiver.posted, index);
        hold(receiver);
    }
    void close_post(Index index) {
        Receiver& receiver = receivers_[records_[index].to];
        --receiver.open;
        if (records_[index].reserved) return redeem(index);
        if (records_[index].decided) return offer_receive(index);
        hold(receiver);
    }
    void hold(Receiver& receiver) {
        ++receiver.held;
        ++held_;
        release(receiver);
        while (held_ > most_held && long_receives_ &&
               receiver.held > LongReceives::least_overtaken + receiver.most_open) {
            reserve(pop(receiver.posted));
            release(receiver);
        }
    }
    /// Lets an open receive take its message now, if it is going to get one.
    [[gnu::noinline]] void reserve(Index index) {
        Record& receive = records_[index];
        receive.decided = true;
        const event::Receive* later = long_receives_->completion(receive.to, receive.request, receive.posted.time);
        if (later == nullptr || later->from == Rank::any || later->tag == Tag::any) return;
        receive.comm = later->comm;
        receive.from = peer(later->comm, receive.to, later->from);
        receive.tag = later->tag;
        receive.reserved = true;
        receive.partner = no_index;
        const WordPair key = envelope(receive);
        Line& channel = open_channel(receive.to, key);
        while (channel.first != no_index && records_[channel.first].withdrawn) destroy(pop(channel));
        if (channel.first == no_index || !records_[channel.first].sent.happened()) return push(channel, index);
        receive.partner = pop(channel);
        if (channel.first == no_index) channels_.erase(receive.to, key);
    }
    /// A reserved receive has completed. One without a partner is still in its channel.
    void redeem(Index index) {
        records_[index].reserved = false;
        if (records_[index].partner != no_index && records_[index].received.happened())
            join(records_[index].partner, index);
    }
    void release(Receiver& receiver) {
        while (receiver.posted.first != no_index && !records_[receiver.posted.first].active) {
            --receiver.held;
            --held_;
            offer_receive(pop(receiver.posted));
        }
    }
    void pass_over(Receiver& receiver) {
        records_[pop(receiver.posted)].decided = true;
        release(receiver);
    }
    void flush(Receiver& receiver) {
        while (receiver.posted.first != no_index) pass_over(receiver);
    }

    // A channel holds the sends or the receives of one envelope, never both.

    Line& open_channel(WorldRank receiver, const WordPair& key) {
        Line* channel = channels_.find(receiver, key);
        return channel != nullptr ? *channel : channels_.insert(receiver, key, {});
    }
    /// Whether the message of `receive` was on its way at the start, and so is not that of `send`.
    bool has_lost_its_send(Index receive, Index send) const {
        return start_ != Ticks{} && records_[receive].received.happened() &&
               records_[receive].received.time < records_[send].sent.time;
    }
    /// Gives a wildcard the envelope of the oldest waiting send that fits it, if all such sends are from one rank.
    [[gnu::noinline]] bool find_sender(Record& receive) const {
        const Record* oldest = nullptr;
        for (const Record& send : records_) {
            const bool waits = send.sent.happened() && !send.decided && !send.withdrawn && !send.stranded;
            if (!waits || send.to != receive.to || send.comm != receive.comm) continue;
            if (receive.from != WorldRank::none && send.from != receive.from) continue;
            if (receive.tag != Tag::any && send.tag != receive.tag) continue;
            if (oldest != nullptr && send.from != oldest->from) return false;
            if (oldest == nullptr || send.sent.time < oldest->sent.time) oldest = &send;
        }
        if (oldest == nullptr) return false;
        receive.from = oldest->from;
        receive.tag = oldest->tag;
        receive.has_wildcard = false;
        return true;
    }
    void offer_send(Index send) {
        if (records_[send].sent.time < start_) return give_up(send);
        const WorldRank receiver = records_[send].to;
        const WordPair key = envelope(records_[send]);
        Line& channel = open_channel(receiver, key);
        while (channel.first != no_index && has_lost_its_send(channel.first, send)) give_up(pop(channel));
        while (channel.first != no_index && records_[channel.first].is_probe) show(pop(channel), records_[send].sent);
        if (channel.first != no_index && !records_[channel.first].sent.happened()) {
            join(send, pop(channel));
        } else if (live_.contains(records_[send].to)) {
            push(channel, send);
        } else if (records_[send].active) {
            records_[send].stranded = true;
        } else {
            give_up(send);
        }
        if (channel.first == no_index) channels_.erase(receiver, key);
    }
    void offer_receive(Index receive) {
        if (!records_[receive].received.happened()) return destroy(receive);
        if (records_[receive].received.time < start_) return give_up(receive);
        // Scanning for each of many ambiguous receives would take quadratic time.
        if (records_[receive].has_wildcard && (wildcards_.size() > most_ambiguous || !find_sender(records_[receive])))
            return wildcards_.push_back(receive);
        const WorldRank receiver = records_[receive].to;
        const WordPair key = envelope(records_[receive]);
        Line& channel = open_channel(receiver, key);
        while (channel.first != no_index && records_[channel.first].withdrawn) destroy(pop(channel));
        if (channel.first == no_index || !records_[channel.first].sent.happened()) {
            live_.contains(records_[receive].from) ? push(channel, receive) : give_up(receive);
        } else if (has_lost_its_send(receive, channel.first)) {
            give_up(receive);
        } else if (records_[receive].is_probe) {
            show(receive, records_[channel.first].sent);
        } else {
            join(pop(channel), receive);
        }
        if (channel.first == no_index) channels_.erase(receiver, key);
    }
    void show(Index probe, const Moment<Note>& sent) {
        sink_.probed(records_[probe].received, sent);
        destroy(probe);
    }
    void join(Index send, Index receive) {
        if (records_[receive].reserved) [[unlikely]] {
            records_[receive].partner = send;
            return;
        }
        Record& message = records_[send];
        message.lacks_size = records_[receive].lacks_size;
        message.is_truncated = records_[receive].is_truncated;
        message.bytes_received = message.lacks_size ? message.bytes_sent : records_[receive].bytes_received;
        message.posted = std::move(records_[receive].posted);
        message.received = std::move(records_[receive].received);
        destroy(receive);
        sink_.matched(message);
        settle(send);
    }
    void give_up(Index index) {
        if (records_[index].is_probe) return show(index, {});
        if (!records_[index].withdrawn) sink_.unmatched(records_[index]);
        settle(index);
    }
    void settle(Index index) {
        Record& record = records_[index];
        record.decided = true;
        if (record.send_completed.happened()) sink_.settled(record);
        if (!record.active) destroy(index);
    }

    const Definitions& definitions_;
    MessageSink<Note>& sink_;
    Ticks start_;
    LiveProcesses live_;
    std::vector<Record> records_;
    Index spare_ = no_index;
    ProcessMap<Line> channels_;
    ProcessMap<Index> requests_;
    Table<WorldRank, Receiver> receivers_;
    size_t held_ = 0;
    std::optional<LongReceives> long_receives_;
    std::vector<Index> wildcards_;  ///< Receives whose sender may be clear at the end, when fewer sends are left.
};

}  // namespace commtrail
