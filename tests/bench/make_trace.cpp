// Writes the OTF2 archive of an imagined job of any size, with no MPI: make-trace PATTERN RANKS EVENTS FOLDER.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <random>

#include "output/base/error.hpp"
#include "output/otf2/writer.hpp"
#include "tests/unit/memory_trace.hpp"

namespace commtrail {
namespace {

constexpr uint64_t round_ticks = 100'000;
constexpr uint64_t sites_per_function = 20;

/// Each location's events follow from the round and the rank alone, and so take no memory.
class ImaginedJob : public MemoryTrace {
public:
    ImaginedJob(const std::string& pattern, int ranks, uint64_t events) : MemoryTrace(ranks), ranks_(ranks) {
        const std::map<std::string, Round> patterns{{"pairs", &ImaginedJob::pairs},
                                                    {"halo", &ImaginedJob::halo},
                                                    {"collectives", &ImaginedJob::allreduce},
                                                    {"dense", &ImaginedJob::dense},
                                                    {"farm", &ImaginedJob::farm},
                                                    {"locks", &ImaginedJob::locks},
                                                    {"shuffled", &ImaginedJob::shuffled},
                                                    {"sites", &ImaginedJob::new_place},
                                                    {"regions", &ImaginedJob::new_place}};
        if (!patterns.contains(pattern))
            throw Error("the patterns are pairs, halo, collectives, dense, farm, locks, shuffled, sites and regions");
        if (ranks < 2 || ranks % 2 != 0) throw Error("the number of ranks must be even");
        round_ = patterns.at(pattern);
        defined.creator = "Commtrail " VERSION;
        for (const char* function : {"MPI_Send", "MPI_Recv", "MPI_Isend", "MPI_Irecv", "MPI_Waitall", "MPI_Allreduce",
                                     "exchange", "MPI_Sendrecv", "MPI_Win_lock_all", "MPI_Put", "MPI_Win_unlock_all"}) {
            for (uint64_t i = 0; i < sites_per_function; ++i)
                enters_.push_back(enter(fmt::format("{}@imagined.c:{}", function, enters_.size() + 1)));
        }
        if (pattern == "locks") {
            defined.windows.add({.comm = world});
            defined.timeline.ticks_per_second /= 10;
        }
        if (pattern == "shuffled") {
            std::vector<int> members(static_cast<size_t>(ranks));
            std::iota(members.begin(), members.end(), 0);
            std::shuffle(members.begin(), members.end(), std::mt19937(1));
            shuffled_ = comm("shuffled", members);
        }
        for (uint64_t i = 0; (pattern == "sites" || pattern == "regions") && i <= events / 2 / ranks; ++i)
            places_.push_back(
                enter(fmt::format(fmt::runtime(pattern == "sites" ? "MPI_Wtime@imagined.c:{}" : "step {}"), i)));
        std::vector<Event> one;
        for (int rank = 0; rank < ranks; ++rank) (this->*round_)(one, 0, rank);
        rounds_ = std::max<uint64_t>(1, events / one.size());
        defined.timeline.end = Ticks{rounds_ * round_ticks};
    }

    std::unique_ptr<EventReader> events(LocationId location) override {
        return std::make_unique<Rounds>(*this, static_cast<int>(raw(location)));
    }

private:
    enum Function { send, receive, isend, irecv, waitall, reduce, exchange, sendrecv, lock_all, put, unlock_all };
    using Out = std::vector<Event>;
    using Round = void (ImaginedJob::*)(Out&, uint64_t round, int rank) const;

    class Rounds : public EventReader {
    public:
        Rounds(const ImaginedJob& job, int rank) : job_(job), rank_(rank) {}
        bool read(Out& batch, size_t limit) override {
            for (batch.clear(); batch.size() < limit && round_ < job_.rounds_;)
                (job_.*job_.round_)(batch, round_++, rank_);
            return !batch.empty();
        }

    private:
        const ImaginedJob& job_;
        int rank_;
        uint64_t round_ = 0;
    };

    /// When the rank's work ends, at random in the first third of the round.
    static uint64_t ready(uint64_t round, int rank) {
        return round * round_ticks + Uuid{}.child({round, static_cast<uint64_t>(rank)}).low % (round_ticks / 3);
    }
    const event::Enter& site(Function function, uint64_t round) const {
        return enters_[function * sites_per_function + round % sites_per_function];
    }
    void call(Out& out, Function function, uint64_t from, uint64_t to, const Bodies& starts,
              const Bodies& completes) const {
        const event::Enter& entered = site(function, from / round_ticks);
        out.push_back({Ticks{from}, entered});
        for (const Event::Body& body : starts) out.push_back({Ticks{from}, body});
        for (const Event::Body& body : completes) out.push_back({Ticks{to}, body});
        out.push_back({Ticks{to}, event::Leave{entered.region}});
    }

    /// Ping-pong between neighbours, with a new tag each round.
    void pairs(Out& out, uint64_t round, int rank) const {
        const Rank peer{rank ^ 1};
        const auto tag = static_cast<Tag>(round % 30'000);
        const Bytes bytes{uint64_t{1} << round % 16};
        const uint64_t ping = ready(round, rank & ~1);
        const uint64_t pong = std::max(ping, ready(round, rank | 1)) + 900;
        const event::Send sent{world, peer, tag, {}, bytes};
        const event::Receive received{world, peer, tag, bytes};
        if (rank % 2 == 0) {
            call(out, send, ping, ping + 200, {sent}, {});
            call(out, receive, ping + 250, pong + 800, {}, {received});
        } else {
            call(out, receive, ready(round, rank), pong - 100, {}, {received});
            call(out, send, pong, pong + 200, {sent}, {});
        }
    }

    /// Nonblocking messages to and from four neighbours in a user region, and then a sum.
    void halo(Out& out, uint64_t round, int rank) const {
        constexpr std::array steps{1, -1, 16, -16};
        const auto neighbour = [&](int step) { return (rank + step + 16 * ranks_) % ranks_; };
        uint64_t time = ready(round, rank);
        uint64_t all_here = time;
        Bodies completions;
        out.push_back({Ticks{time}, site(exchange, round)});
        for (const int step : steps) {
            const RequestId request{8 * round + completions.size() + 1};
            call(out, irecv, time, time + 80, {event::ReceivePost{request}}, {});
            completions.emplace_back(
                event::Receive{world, Rank{neighbour(-step)}, Tag{step + 16}, Bytes{4096}, request});
            all_here = std::max(all_here, ready(round, neighbour(-step)));
            time += 100;
        }
        for (const int step : steps) {
            const RequestId request{8 * round + completions.size() + 1};
            call(out, isend, time, time + 80,
                 {event::Send{world, Rank{neighbour(step)}, Tag{step + 16}, {}, Bytes{4096}, request}}, {});
            completions.emplace_back(event::SendComplete{request});
            time += 100;
        }
        call(out, waitall, time, all_here + 3000, {}, completions);
        out.push_back({Ticks{all_here + 3050}, event::Leave{site(exchange, round).region}});
        sum(out, round, all_here + 3100 + ready(round, -rank - 1) % round_ticks / 16);
    }

    /// In each round a rank sends to the next one further on, so that in the end all have talked to all.
    void dense(Out& out, uint64_t round, int rank) const {
        const int step = 1 + static_cast<int>(round % static_cast<uint64_t>(ranks_ - 1));
        const int from = (rank + ranks_ - step) % ranks_;
        const auto bytes = [&](int sender) { return Bytes{ready(round, sender) % 4096}; };
        call(out, sendrecv, ready(round, rank), std::max(ready(round, rank), ready(round, from)) + 900,
             {event::Send{world, Rank{(rank + step) % ranks_}, Tag{1}, {}, bytes(rank)}},
             {event::Receive{world, Rank{from}, Tag{1}, bytes(from)}});
    }

    /// Rank 0 takes a result from each of the others, and gives it new work.
    void farm(Out& out, uint64_t round, int rank) const {
        const auto turn = [&](int worker) {
            return round * round_ticks + round_ticks * 2 / 5 + round_ticks / 2 * worker / ranks_;
        };
        const auto to = [](int peer) { return event::Send{world, Rank{peer}, Tag{1}, {}, Bytes{64}}; };
        const auto from = [](int peer) { return event::Receive{world, Rank{peer}, Tag{1}, Bytes{64}}; };
        for (int worker = 1; rank == 0 && worker < ranks_; ++worker) {
            call(out, receive, turn(worker - 1), turn(worker), {}, {from(worker)});
            call(out, send, turn(worker), turn(worker), {to(worker)}, {});
        }
        if (rank == 0) return;
        call(out, send, ready(round, rank), ready(round, rank) + 200, {to(0)}, {});
        call(out, receive, ready(round, rank) + 250, turn(rank) + 900, {}, {from(0)});
    }

    /// All ranks lock all, put to one of them, and take long to unlock.
    void locks(Out& out, uint64_t round, int rank) const {
        constexpr WindowId window{0};
        const uint64_t time = ready(round, rank);
        const auto target = static_cast<Rank>((rank + 1) % ranks_);
        call(out, lock_all, time, time + 100, {}, {event::RmaLock{window, Rank::any}});
        call(out, put, time + 200, time + 300, {event::RmaTransfer{RmaKind::put, window, target, Bytes{8}}}, {});
        call(out, unlock_all, time + 400, ready(round, -rank - 1) + round_ticks / 2, {},
             {event::RmaUnlock{window, Rank::any}});
    }

    /// Sums on a communicator whose ranks are in no order.
    void shuffled(Out& out, uint64_t round, int rank) const { sum(out, round, ready(round, rank), shuffled_); }

    /// Each round has a call site or a user region of its own.
    void new_place(Out& out, uint64_t round, int rank) const {
        out.push_back({Ticks{ready(round, rank)}, places_[round]});
        out.push_back({Ticks{ready(round, rank) + 100}, event::Leave{places_[round].region}});
    }

    void allreduce(Out& out, uint64_t round, int rank) const { sum(out, round, ready(round, rank)); }

    void sum(Out& out, uint64_t round, uint64_t arrival, CommId on = world) const {
        const Bytes bytes{8 * static_cast<uint64_t>(ranks_)};
        call(out, reduce, arrival, round * round_ticks + round_ticks * 2 / 5, {event::CollectiveBegin{}},
             {event::CollectiveEnd{.operation = Operation::allreduce, .comm = on, .sent = bytes, .received = bytes}});
    }

    int ranks_;
    CommId shuffled_ = CommId::none;
    Round round_;
    uint64_t rounds_;
    std::vector<event::Enter> enters_;
    std::vector<event::Enter> places_;
};

}  // namespace
}  // namespace commtrail

int main(int argc, char** argv) try {
    if (argc != 5) throw commtrail::Error("usage: make-trace PATTERN RANKS EVENTS FOLDER");
    commtrail::ImaginedJob job(argv[1], std::stoi(argv[2]), static_cast<uint64_t>(std::stod(argv[3])));
    std::filesystem::create_directories(argv[4]);
    commtrail::otf2::write_archive(job, argv[4]);
} catch (const std::exception& error) {
    fmt::print(stderr, "make-trace: {}\n", error.what());
    return 2;
}
