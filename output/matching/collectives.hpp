// Groups the calls that make up one collective operation. See output/matching/matching.hpp for how to use it.
//
// The n-th collective that a process *begins* on a communicator meets the n-th of every other member. Blocking ones,
// nonblocking ones and those of each window are counted apart, as MPI never matches one kind with another. Persistent
// ones may start in another order on each member, and so are counted for each operation and root.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <utility>

#include "output/matching/participants.hpp"
#include "output/mpi/collective_rules.hpp"

namespace commtrail {

template <typename Note>
struct Collective {
    struct Member {
        WorldRank rank = WorldRank::none;
        event::CollectiveEnd what{};  ///< On a window: its operation, and the window's communicator.
        Moment<Note> began{};
        Moment<Note> ended{};
        bool is_persistent = false;
    };

    CommId comm = CommId::none;
    WindowId window = WindowId::none;  ///< Set for a fence, and for creating or freeing a window.
    size_t expected = 0;               ///< The size of the communicator; of both groups for an intercommunicator.
    std::vector<Member> members{};     ///< In no particular order. They need not agree on the operation.
};

template <typename Note>
class CollectiveSink {
public:
    virtual ~CollectiveSink() = default;
    /// All have completed it who ever will: fewer than `expected` if the others' events end first.
    virtual void grouped(const Collective<Note>& /*collective*/) {}
    /// A nonblocking collective that never completed. The trace does not tell its communicator.
    virtual void unfinished_collective(const Moment<Note>& /*began*/) {}
};

template <typename Note>
class CollectiveMatcher {
public:
    /// A call that ends before `start`, the trace's `common_start`, is grouped alone.
    CollectiveMatcher(const Definitions& definitions, CollectiveSink<Note>& sink, Ticks start = {})
        : definitions_(definitions),
          sink_(sink),
          start_(start),
          live_(definitions),
          blocking_(definitions.locations.size()) {}

    /// Takes any event, and ignores those that are not about collectives.
    void add(LocationId at, const Event& event, const Note& note) {
        std::visit(
            [&](const auto& body) {
                if constexpr (requires { this->add(at, event.time, body, note); }) add(at, event.time, body, note);
            },
            event.body);
    }

    /// A collective `is_persistent` if MPI_Start or MPI_Startall begins it.
    void add(LocationId at, Ticks time, const event::CollectiveBegin& begin, const Note& note,
             bool is_persistent = false) {
        if (begin.request == RequestId::none) return blocking_[raw(at)].push_back({at, time, note});
        Member& member = started_[rank(at)].emplace_back(Member{rank(at), {}, {at, time, note}, {}, is_persistent});
        requests_[request_key(rank(at), begin.request)] = &member;
    }

    void add(LocationId at, Ticks time, const event::CollectiveEnd& end, const Note& note) {
        const Moment<Note> now{at, time, note};
        if (end.request == RequestId::none) return arrive(WindowId::none, {rank(at), end, blocking_start(now), now});
        const auto place = requests_.find(request_key(rank(at), end.request));
        if (place == requests_.end()) return arrive(WindowId::none, {rank(at), end, now, now});
        place->second->what = end;
        place->second->ended = now;
        requests_.erase(place);
        // Only its end tells the communicator of an operation, so later ones wait for it.
        std::deque<Member>& line = started_[rank(at)];
        for (; !line.empty() && line.front().ended.happened(); line.pop_front()) {
            arrive(WindowId::none, std::move(line.front()));
        }
    }

    void add(LocationId at, Ticks time, const event::RmaCollectiveBegin& /*begin*/, const Note& note) {
        blocking_[raw(at)].push_back({at, time, note});
    }

    void add(LocationId at, Ticks time, const event::RmaCollectiveEnd& end, const Note& note) {
        const Moment<Note> now{at, time, note};
        Member member{rank(at), {.operation = end.operation}, blocking_start(now), now};
        if (definitions_.windows.contains(end.window)) member.what.comm = definitions_.windows[end.window].comm;
        arrive(end.window, std::move(member));
    }

    /// The start of an open request, or null.
    const Moment<Note>* open(WorldRank process, RequestId request) const {
        const auto found = requests_.find(request_key(process, request));
        return found != requests_.end() ? &found->second->began : nullptr;
    }

    /// `location` has no more events. Optional: it keeps collectives that wait for a lost process from piling up.
    void ended(LocationId location) {
        if (!live_.end_thread(rank(location))) return;
        flush(rank(location));
        ++processes_ended_;
    }

    /// Reports all that is left over.
    void finish() {
        while (!started_.empty()) flush(started_.begin()->first);
        std::vector<const Collective<Note>*> left;
        for (const auto& [key, series] : series_) {
            for (const Collective<Note>& collective : series->open) left.push_back(&collective);
        }
        std::stable_sort(left.begin(), left.end(), [](const auto* a, const auto* b) {
            return a->members.front().began.time < b->members.front().began.time;
        });
        for (const Collective<Note>* collective : left) sink_.grouped(*collective);
        series_.clear();
    }

private:
    using Member = typename Collective<Note>::Member;

    /// The collectives of one kind on one communicator or window.
    struct Series {
        std::deque<Collective<Note>> open;
        uint64_t reported = 0;
        tsl::robin_map<int32_t, uint64_t> joined;  ///< How many each process has taken part in.
        std::vector<Member> spare;
        size_t size = 0;
        size_t lost = 0;                    ///< Members that will not join the oldest open one.
        size_t lost_counted_at = SIZE_MAX;  ///< The value of `processes_ended_` then.
    };

    WorldRank rank(LocationId location) const { return definitions_.locations[location].rank; }

    /// A stack, because the callbacks of a collective, such as those that copy attributes, may run another.
    Moment<Note> blocking_start(const Moment<Note>& end) {
        std::vector<Moment<Note>>& begun = blocking_[raw(end.location)];
        if (begun.empty()) return end;
        Moment<Note> start = std::move(begun.back());
        begun.pop_back();
        return start;
    }

    void flush(WorldRank process) {
        auto line = started_.extract(process);
        if (!line) return;
        for (Member& member : line.mapped()) {
            member.ended.happened() ? arrive(WindowId::none, std::move(member))
                                    : sink_.unfinished_collective(member.began);
        }
    }

    void arrive(WindowId window, Member&& member) {
        const CommId comm = member.what.comm;
        if (!definitions_.comms.contains(comm) || definitions_.comms[comm].is_self()) {
            return sink_.grouped({comm, window, 1, {std::move(member)}});
        }
        const WordPair key{WordPair::word(comm, window), kind_of(member)};
        std::unique_ptr<Series>& series = series_[key];
        if (!series) {
            series = std::make_unique<Series>();
            series->size = definitions_.members(comm, member.rank).size();
        }
        const bool frees = member.what.operation == Operation::destroy_handle;
        if (member.ended.time < start_) return sink_.grouped({comm, window, series->size, {std::move(member)}});
        add_member(*series, window, std::move(member));
        report_complete(*series);
        if (!frees || !series->open.empty()) return;
        series_.erase(key);
        const auto nonblocking = series_.find({key.first, 1});
        if (nonblocking != series_.end() && nonblocking->second->open.empty()) series_.erase(nonblocking);
    }

    /// 0 for a blocking call, and 1 for a nonblocking one.
    uint64_t kind_of(const Member& member) const {
        const event::CollectiveEnd& what = member.what;
        if (!member.is_persistent) return what.request != RequestId::none ? 1 : 0;
        const Rank root = definitions_.comms[what.comm].is_inter() ? Rank::none : what.root;
        return WordPair::word(2 * (raw(what.operation) + 1) + (what.neighbourhood ? 1 : 0), root);
    }

    void add_member(Series& series, WindowId window, Member&& member) {
        uint64_t& joined = series.joined[raw(member.rank)];
        joined = std::max(joined, series.reported);
        if (joined - series.reported == series.open.size()) {
            series.open.push_back({member.what.comm, window, series.size, std::move(series.spare)});
        }
        series.open[joined++ - series.reported].members.push_back(std::move(member));
    }

    /// In a trace that lacks its start, members may be out of step. A member that needs all others, but returned before
    /// the last one entered, belongs to an earlier collective. It is grouped alone, and its later calls move up by one.
    /// False if the oldest collective has no such member.
    bool drop_stragglers(Series& series) {
        const Collective<Note>& oldest = series.open.front();
        if (oldest.window != WindowId::none || definitions_.comms[oldest.comm].is_inter()) return false;
        Ticks last_came;
        for (const Member& member : oldest.members) last_came = std::max(last_came, member.began.time);
        const auto straggles = [&](const Member& member) {
            return member.ended.time < last_came &&
                   required_participants(member.what, false) == RequiredParticipants::all;
        };
        if (std::none_of(oldest.members.begin(), oldest.members.end(), straggles)) return false;
        series.joined.clear();
        bool is_oldest = true;
        for (Collective<Note>& collective : std::exchange(series.open, {})) {
            for (Member& member : collective.members) {
                if (is_oldest && straggles(member)) {
                    sink_.grouped({collective.comm, collective.window, series.size, {std::move(member)}});
                } else {
                    add_member(series, collective.window, std::move(member));
                }
            }
            is_oldest = false;
        }
        return true;
    }

    void report_complete(Series& series) {
        constexpr size_t suspicious_backlog = 64;
        while (!series.open.empty()) {
            Collective<Note>& oldest = series.open.front();
            if (oldest.members.size() < series.size) {
                if (series.open.size() < suspicious_backlog) return;
                if (series.lost_counted_at != processes_ended_) count_lost(series);
                if (oldest.members.size() + series.lost < series.size) return;
            }
            if (start_ != Ticks{} && drop_stragglers(series)) continue;
            sink_.grouped(oldest);
            oldest.members.clear();
            series.spare = std::move(oldest.members);
            series.open.pop_front();
            ++series.reported;
            if (processes_ended_ > 0) series.lost_counted_at = SIZE_MAX;
        }
    }

    void count_lost(Series& series) const {
        const Collective<Note>& oldest = series.open.front();
        series.lost = 0;
        for (const WorldRank process : definitions_.members(oldest.comm, oldest.members.front().rank)) {
            series.lost += !live_.contains(process) && series.joined[raw(process)] <= series.reported;
        }
        series.lost_counted_at = processes_ended_;
    }

    const Definitions& definitions_;
    CollectiveSink<Note>& sink_;
    Ticks start_;
    LiveProcesses live_;
    size_t processes_ended_ = 0;
    std::vector<std::vector<Moment<Note>>> blocking_;  ///< By location.
    std::map<WorldRank, std::deque<Member>> started_;  ///< Nonblocking ones, in the order in which they began.
    WordPairMap<Member*> requests_;
    WordPairMap<std::unique_ptr<Series>> series_;
};

}  // namespace commtrail
