#include "tools/status/in_flight.hpp"

#include <algorithm>
#include <mutex>

#include "output/base/parallel.hpp"

namespace commtrail {
namespace {

struct Change {
    Channel channel;
    Ticks time;
    int64_t messages;
};

/// Where earlier events are unknown, a receive may be for a message that was never seen, and so cancels no later one.
/// `changes` are those of one receiver, which are all known from `known_from` on.
InFlight count(std::vector<Change> changes, Ticks known_from, const std::function<bool(const Channel&)>& is_exact) {
    std::sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
        return std::tie(a.channel, a.time, b.messages) < std::tie(b.channel, b.time, a.messages);
    });
    InFlight found;
    std::map<Channel, std::pair<Ticks, bool>> last_receives;  // And whether its send was never seen.
    for (auto change = changes.begin(); change != changes.end();) {
        const Channel channel = change->channel;
        const bool exact = is_exact(channel);
        int64_t messages = 0;
        for (; change != changes.end() && change->channel == channel; ++change) {
            if (!exact && change->time < known_from) continue;
            messages += change->messages;
            if (exact || change->messages > 0) continue;
            auto& last = last_receives[{channel.to, channel.comm, channel.from, Tag::any}];
            last = std::max(last, std::pair(change->time, messages < 0));
            messages = std::max<int64_t>(messages, 0);
        }
        if (messages > 0) found.counts[channel] = static_cast<uint64_t>(messages);
    }
    for (const auto& [channel, last] : last_receives) {
        if (last.second) found.backlogs.insert(channel);
    }
    return found;
}

}  // namespace

void Transfers::keep_last() {
    const auto kept = last_.end() - static_cast<ptrdiff_t>(most_kept_);
    for (auto each = last_.begin(); sums_up_ && each != kept; ++each) {
        dropped_[{WordPair::word(each->comm, each->peer), WordPair::word(each->tag, each->change)}] += each->change;
    }
    dropped_until_ = kept[-1].time + Ticks{1};
    last_.erase(last_.begin(), kept);
}

void Transfers::finish() {
    if (last_.size() > most_kept_) keep_last();
    last_.shrink_to_fit();
}

InFlight::InFlight(const Definitions& definitions, const std::vector<Transfers>& threads,
                   const Table<WorldRank, Ticks>& read_from)
    : known_from(read_from) {
    const auto is_exact = [&](const Channel& channel) {
        return read_from[channel.from] == Ticks{} && read_from[channel.to] == Ticks{};
    };
    Table<WorldRank, std::vector<Change>> by_receiver;
    by_receiver.resize(read_from.size());
    for (const Transfers& thread : threads) {
        const WorldRank rank = thread.rank_;
        if (rank == WorldRank::none) continue;
        known_from[rank] = std::max(known_from[rank], thread.dropped_until_);
        const auto add = [&](CommId comm, Rank peer, Tag tag, int64_t messages, std::optional<Ticks> time) {
            const WorldRank other = definitions.world_rank(comm, rank, peer);
            if (!read_from.contains(other)) return;
            const Channel channel = messages > 0 ? Channel{other, comm, rank, tag} : Channel{rank, comm, other, tag};
            if (time || is_exact(channel))
                by_receiver[channel.to].push_back({channel, time.value_or(Ticks{}), messages});
        };
        for (const auto& [key, messages] : thread.dropped_) {
            add(static_cast<CommId>(key.first >> 32), static_cast<Rank>(static_cast<int32_t>(key.first)),
                static_cast<Tag>(key.second >> 32), messages, std::nullopt);
        }
        for (const Transfers::Transfer& each : thread.last_)
            add(each.comm, each.peer, each.tag, each.change, each.time);
    }
    std::mutex mutex;
    for_each_in_parallel(by_receiver.size(), [&](size_t index) {
        const auto receiver = static_cast<WorldRank>(index);
        InFlight found = count(std::move(by_receiver[receiver]), known_from[receiver], is_exact);
        const std::lock_guard lock(mutex);
        counts.merge(found.counts);
        backlogs.merge(found.backlogs);
    });
}

}  // namespace commtrail
