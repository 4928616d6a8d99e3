#include "output/clocks/message_times.hpp"

#include "output/journal/decoder.hpp"

namespace commtrail {
namespace journal {
COMMTRAIL_FIELDS(MessageTimes::Series, r.steps, r.count)
}

namespace {

/// Events then keep the ids of their own journal.
IdMap same_ids(const Definitions& definitions) {
    IdMap map;
    const auto keep = [&](const auto&... tables) {
        (tables.for_each([&](auto id, const auto&) { map.add(id); }), ...);
    };
    keep(definitions.names, definitions.regions, definitions.modules, definitions.sites, definitions.groups,
         definitions.comms, definitions.windows, definitions.files);
    return map;
}

}  // namespace

void MessageTimes::Series::add(Ticks time) {
    is_sorted = is_sorted && last <= time;
    journal::encode(steps, time - last);
    last = time;
    ++count;
}

void MessageTimes::Series::sort() {
    if (is_sorted) return;
    std::vector<Ticks> times;
    Ticks time{};
    for (journal::Cursor cursor(steps); !cursor.at_end();) times.push_back(time += cursor.take<Ticks>());
    std::sort(times.begin(), times.end());
    *this = {};
    for (const Ticks each : times) add(each);
}

class MessageTimes::Reader {
public:
    Reader(MessageTimes& times, const CommSet& set) : times_(times), set_(set) {}

    void add(const Event& event) {
        if (const auto* send = std::get_if<event::Send>(&event.body)) {
            add_message(times_.sends_, send->comm, send->to, send->tag, event.time);
        } else if (const auto* receive = std::get_if<event::Receive>(&event.body)) {
            add_message(times_.receives_, receive->comm, receive->from, receive->tag, event.time);
        } else if (const auto* begin = std::get_if<event::CollectiveBegin>(&event.body)) {
            if (begin->request == RequestId::none) began_.push_back(event.time);
        } else if (const auto* end = std::get_if<event::CollectiveEnd>(&event.body)) {
            if (end->request != RequestId::none || began_.empty()) return;
            if (joins_all(*end) && set_.comms.contains(end->comm)) add_collective(end->comm, event.time);
            began_.pop_back();
        }
    }

private:
    /// A program may use a new tag or communicator for each message.
    static constexpr uint32_t channels_for_each_peer = 1024;

    bool has_other_clock(WorldRank peer) const {
        const std::vector<uint32_t>& clocks = times_.clocks_;
        return static_cast<size_t>(raw(peer)) < clocks.size() && clocks[raw(peer)] != clocks[raw(times_.rank_)];
    }
    uint32_t channel_of(CommId comm, Tag tag) const {
        return static_cast<uint32_t>(set_.comms[comm].uuid.low + static_cast<uint64_t>(raw(tag))) %
               channels_for_each_peer;
    }

    void add_message(Channels& channels, CommId comm, Rank other, Tag tag, Ticks time) {
        const WorldRank peer = set_.world_rank(comm, times_.rank_, other);
        if (has_other_clock(peer) && tag != Tag::any) channels[{peer, channel_of(comm, tag)}].add(time);
    }

    /// It counts as a message to and from each neighbour in a tree of the members.
    void add_collective(CommId comm, Ticks ended) {
        if (set_.comms[comm].is_inter() || set_.comms[comm].is_self()) return;
        for (const WorldRank peer : neighbours_in(set_.comms[comm].group)) {
            const Channel channel{peer, channels_for_each_peer + channel_of(comm, Tag{0})};
            times_.sends_[channel].add(began_.back());
            times_.receives_[channel].add(ended);
        }
    }

    const std::vector<WorldRank>& neighbours_in(GroupId id) {
        const auto [known, is_new] = neighbours_.try_emplace(id);
        if (!is_new) return known->second;
        const Group& group = set_.groups[id];
        const int32_t own = raw(group.rank_of(times_.rank_));
        if (own < 0) return known->second;
        std::vector<int> ranks = children_in_tree(own, group.size());
        ranks.push_back(own & (own - 1));
        for (const int rank : ranks) {
            if (const WorldRank peer = group.member(Rank{rank}); has_other_clock(peer)) known->second.push_back(peer);
        }
        return known->second;
    }

    MessageTimes& times_;
    const CommSet& set_;
    std::vector<Ticks> began_;
    std::map<GroupId, std::vector<WorldRank>> neighbours_;
};

void MessageTimes::read(journal::ProcessJournal journal) {
    journal.definitions.identity.budget = 0;  // What the archive has no room for is evidence all the same.
    journal::PlacedJournal process(std::move(journal), rank_);
    process.place(same_ids(process.journal.definitions));
    process.end = process.last_event();
    Reader reader(*this, process.journal.definitions);
    std::vector<Event> batch;
    for (const auto& thread : process.journal.threads) {
        for (journal::Decoder decoder(process, thread.first, journal::Decoder::Purpose::archive);
             decoder.read(batch, 256);) {
            for (const Event& event : batch) reader.add(event);
        }
    }
    for (Channels* channels : {&sends_, &receives_}) {
        for (auto& channel : *channels) channel.second.sort();
    }
}

// A rank does not know who has sent to it. So in step k each passes on, to the rank 2^k further, all whose remaining
// distance has that bit.
void MessageTimes::exchange(Team& team) {
    using ByReceiver = std::map<int32_t, Channels>;
    ByReceiver held;
    for (auto& [channel, series] : std::exchange(sends_, {}))
        held[raw(channel.first)][{rank_, channel.second}] = std::move(series);
    const int rank = team.rank();
    const int size = team.size();
    for (int step = 1; step < size; step *= 2) {
        ByReceiver leaving;
        for (auto next = held.begin(); next != held.end();) {
            const auto parcel = next++;
            if (((parcel->first - rank + size) % size & step) != 0) leaving.insert(held.extract(parcel));
        }
        const auto send = [&] { team.send((rank + step) % size, journal::encoded(std::exchange(leaving, {}))); };
        // A send may block. Each cycle of ranks has some that send first, and some that receive first.
        const bool sends_first = (rank & step) == 0;
        if (sends_first) send();
        for (auto& [receiver, channels] : journal::Cursor(team.receive((rank - step + size) % size)).take<ByReceiver>())
            held[receiver].merge(channels);
        if (!sends_first) send();
    }
    sends_ = std::move(held[rank]);
}

void MessageTimes::add_flights_to(QuickestFlights& flights) const {
    for (const auto& [channel, receives] : receives_) {
        const auto sends = sends_.find(channel);
        // If a send is missing, counting pairs later receives with sends that came after them.
        if (sends == sends_.end() || sends->second.count < receives.count) continue;
        Flight flight{clocks_[raw(channel.first)], clocks_[raw(rank_)]};
        for (journal::Cursor sent(sends->second.steps), received(receives.steps); !received.at_end();) {
            flight.sent += sent.take<Ticks>();
            flight.received += received.take<Ticks>();
            flights.add(flight);
        }
    }
}

}  // namespace commtrail
