#include "tools/status/tail.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "output/journal/codec.hpp"
#include "output/parallel.hpp"

namespace commtrail {
namespace {

using journal::Notice;
using journal::PlacedJournal;
using journal::PollSubject;

/// Every MPI sends this much without waiting for the receiver.
constexpr Bytes eager_limit{4000};

bool needs_all(Operation operation) {
    return operation == Operation::barrier || operation == Operation::allreduce || operation == Operation::allgather ||
           operation == Operation::alltoall || operation == Operation::create_handle;
}

struct Transfer {
    Channel channel;
    Ticks time;
};

/// Follows one thread's events, and keeps what its last calls did.
class Follower {
public:
    Follower(const JournalTrace& trace, const Location& location)
        : definitions_(trace.definitions()),
          process_(*trace.process(location.rank)),
          tail_{location},
          opened_at_ns_(trace.opened_at_ns()) {}

    void add(const Event& event) {
        time_ = event.time;
        std::visit([this](const auto& body) { on(body); }, event.body);
    }

    ThreadTail finish() {
        const journal::ThreadJournal& live = process_.journal.threads.at(tail_.location.thread);
        if (!live.tallies.empty() && (tail_.activity != Activity::in_call || live.polling != journal::PointId::none))
            describe_polls(live);
        if (live.awaits_more) tail_.needs.emplace_back();
        if (tail_.activity == Activity::in_call && tail_.region != RegionId::none) {
            const std::string& name = definitions_.regions[tail_.region].name;
            tail_.any_will_do = name == "MPI_Waitany" || name == "MPI_Waitsome";
            for (Need& need : tail_.needs) refine(need, name);
        }
        if (paused_ || !process_.journal.stopped.empty()) tail_.activity = Activity::unknown;
        if (process_.journal.identity().finished || (!live.is_alive && tail_.location.thread != 0))
            tail_.activity = Activity::finished;
        return std::move(tail_);
    }

    std::vector<Transfer> sent;
    std::vector<Transfer> received;

private:
    void on(const auto&) {}
    void on(const event::Recording& recording) { paused_ = !recording.on; }

    void on(const event::Enter& enter) {
        open_.push_back({enter, time_});
        if (definitions_.regions[enter.region].is_mpi()) announced_.clear();
    }

    void on(const event::Leave& leave) {
        const auto [enter, since] = open_.back();
        open_.pop_back();
        // The innermost unfinished call is the one that the thread is in. One that a gap has closed is not.
        if (!definitions_.regions[leave.region].is_mpi() || (tail_.activity == Activity::in_call && time_ == closed_))
            return;
        closed_ = time_;
        tail_.activity = leave.unfinished ? Activity::in_call : Activity::outside_mpi;
        tail_.region = enter.region;
        tail_.site = enter.site;
        tail_.since = leave.unfinished ? since : time_;
        tail_.needs.swap(announced_);
    }

    void on(const event::Send& send) {
        sent.push_back({{world_rank(send.comm, send.to), send.comm, process_.rank, send.tag}, time_});
        announced_.push_back({.kind = Need::Kind::send,
                              .comm = send.comm,
                              .peer = send.to,
                              .tag = send.tag,
                              .may_buffer = send.request != RequestId::none || send.bytes <= eager_limit});
    }

    void on(const event::Receive& receive) {
        received.push_back({{process_.rank, receive.comm, world_rank(receive.comm, receive.from), receive.tag}, time_});
        announced_.push_back({Need::Kind::receive, receive.comm, receive.from, receive.tag});
    }

    void on(const event::Awaited& awaited) {
        if (awaited.kind == event::Awaited::Kind::message) {
            announced_.insert(announced_.begin(), {Need::Kind::receive, awaited.comm, awaited.peer, awaited.tag});
        } else if (awaited.kind == event::Awaited::Kind::collective) {
            Need& need = announced_.emplace_back(
                Need{Need::Kind::collective, awaited.comm, awaited.peer, Tag::none, awaited.operation});
            need.needs_all = needs_all(awaited.operation);
            for (const Notice& notice : process_.journal.board) {
                if (notice.kind == Notice::Kind::comm && process_.ids(notice.comm) == awaited.comm)
                    need.number = notice.collectives;
            }
        } else if (announced_.empty()) {
            const std::vector<uint64_t>& handles = process_.journal.threads.at(tail_.location.thread).awaited;
            add_requests({handles.begin(), handles.end()}, announced_);
        }
    }

    /// What only the function's name tells.
    static void refine(Need& need, const std::string& function) {
        if (function.starts_with("MPI_Ssend")) need.may_buffer = false;
        if (function.starts_with("MPI_Neighbor")) need.needs_all = false;
        if (function.starts_with("MPI_Bsend") || function == "MPI_Comm_free") need.kind = Need::Kind::unknown;
        if (function == "MPI_Finalize") need.needs_all = true;  // The ranks convert the trace together.
    }

    void add_requests(const std::set<uint64_t>& handles, std::vector<Need>& needs) const {
        for (const Notice& notice : process_.journal.board) {
            const bool is_meant = handles.contains(notice.handle) || handles.contains(PollSubject::various);
            // A generalized request is never shown as active.
            if (is_meant && notice.kind != Notice::Kind::comm &&
                (notice.active || notice.kind == Notice::Kind::opaque)) {
                needs.push_back(need_of(notice, process_));
            }
        }
    }

    void describe_polls(const journal::ThreadJournal& live) {
        tail_.needs.clear();
        std::set<uint64_t> handles;
        Ticks busy;
        Ticks last;
        for (const journal::PollTally& tally : live.tallies) {
            busy += tally.busy;
            last = std::max(last, tally.last);
            const PollSubject& subject = tally.subject;
            if (subject.handle != 0) {
                handles.insert(subject.handle);
                continue;
            }
            const CommId comm = process_.ids(static_cast<CommId>(subject.comm));
            tail_.needs.push_back(
                {comm != CommId::none ? Need::Kind::receive : Need::Kind::unknown, comm,
                 subject.peer == PollSubject::various ? Rank::any : journal::from_number<Rank>(subject.peer),
                 subject.tag == PollSubject::various ? Tag::any : journal::from_number<Tag>(subject.tag)});
        }
        add_requests(handles, tail_.needs);
        // Most of a loop that only polls is spent in MPI.
        const Ticks first = live.tallies.front().first;
        const bool polls_now = live.polling != journal::PointId::none;
        const Ticks end =
            process_.journal.running && !polls_now ? std::max(last, process_.ticks_at(opened_at_ns_)) : last;
        tail_.only_waits = busy * 4 >= end - first && definitions_.timeline.seconds(last - first) >= settling_seconds;
        if (!polls_now && end - last > last - first && definitions_.timeline.seconds(end - last) >= settling_seconds)
            return;
        tail_.activity = Activity::polling;
        tail_.since = process_.clock.to_trace(first);
        tail_.any_will_do = true;
    }

    WorldRank world_rank(CommId comm, Rank peer) const { return definitions_.world_rank(comm, process_.rank, peer); }

    const Definitions& definitions_;
    const PlacedJournal& process_;
    ThreadTail tail_;
    uint64_t opened_at_ns_;
    Ticks time_;
    Ticks closed_;
    bool paused_ = false;
    std::vector<std::pair<event::Enter, Ticks>> open_;
    std::vector<Need> announced_;
};

Ticks start_of_whole_part(const PlacedJournal& process) {
    Ticks start;
    for (const auto& [index, thread] : process.journal.threads) {
        if (thread.has_holes()) start = std::max(start, process.clock.to_trace(thread.blocks.front().header.time));
    }
    return process.journal.identity().paused ? std::max(start, Ticks{1}) : start;
}

/// Where earlier events are unknown, a receive may be for a message that was never seen, and so cancels no later one.
void count_in_flight(std::vector<std::pair<Transfer, int>>& changes, const Tails& tails,
                     std::map<Channel, uint64_t>& in_flight) {
    std::stable_sort(changes.begin(), changes.end(), [](const auto& a, const auto& b) {
        return std::tie(a.first.channel, a.first.time) < std::tie(b.first.channel, b.first.time);
    });
    int64_t count = 0;
    for (size_t i = 0; i < changes.size(); ++i) {
        const auto& [channel, time] = changes[i].first;
        const bool is_exact = tails.read_from[channel.from] == Ticks{} && tails.read_from[channel.to] == Ticks{};
        if (time >= tails.read_from[channel.to]) count += changes[i].second;
        if (!is_exact) count = std::max<int64_t>(count, 0);
        if (i + 1 < changes.size() && changes[i + 1].first.channel == channel) continue;
        if (count > 0) in_flight[channel] = static_cast<uint64_t>(count);
        count = 0;
    }
}

}  // namespace

Need need_of(const Notice& notice, const PlacedJournal& process) {
    Need need{Need::Kind::unknown, process.ids(notice.comm), notice.peer,
              notice.tag,          notice.operation,         notice.collectives};
    if (need.comm == CommId::none) return need;
    if (notice.kind == Notice::Kind::receive || notice.kind == Notice::Kind::send_and_receive)
        need.kind = Need::Kind::receive;
    if (notice.kind == Notice::Kind::send) need.kind = Need::Kind::send;
    if (notice.kind == Notice::Kind::collective) need.kind = Need::Kind::collective;
    need.needs_all = notice.operation == Operation::barrier || notice.operation == Operation::allreduce;
    return need;
}

Tails read_tails(JournalTrace& trace) {
    const Definitions& definitions = trace.definitions();
    Tails tails;
    definitions.processes.for_each([&](WorldRank rank, const Process&) {
        tails.read_from.add(trace.process(rank) != nullptr ? start_of_whole_part(*trace.process(rank)) : Ticks{1});
    });
    tails.threads.resize(definitions.locations.size());
    // By receiver.
    std::vector<std::vector<std::pair<Transfer, int>>> changes(definitions.processes.size());
    std::mutex mutex;
    for_each_in_parallel(tails.threads.size(), [&](size_t index) {
        const auto id = static_cast<LocationId>(index);
        const Location& location = definitions.locations[id];
        tails.threads[index] = {location, Activity::unknown};
        if (trace.process(location.rank) == nullptr) return;
        Follower follower(trace, location);
        for_each_event(trace, id, [&](const Event& event) { follower.add(event); });
        tails.threads[index] = follower.finish();
        const std::lock_guard lock(mutex);
        for (const auto& [transfers, change] : {std::pair(&follower.sent, 1), std::pair(&follower.received, -1)}) {
            for (const Transfer& each : *transfers) {
                if (each.channel.to == WorldRank::none || each.channel.from == WorldRank::none) continue;
                changes[static_cast<size_t>(raw(each.channel.to))].emplace_back(each, change);
            }
        }
    });
    for_each_in_parallel(changes.size(), [&](size_t receiver) {
        std::map<Channel, uint64_t> found;
        count_in_flight(changes[receiver], tails, found);
        const std::lock_guard lock(mutex);
        tails.in_flight.merge(found);
    });
    return tails;
}

}  // namespace commtrail
