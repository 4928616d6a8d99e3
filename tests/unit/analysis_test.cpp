// Small traces whose waits, paths and efficiencies are known exactly. A tick is a nanosecond.
#include "tools/analysis/analysis.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/unit/reported.hpp"
#include "tools/report/diff.hpp"

namespace commtrail {
namespace {

using namespace analysis;

constexpr CommId world = MemoryTrace::world;
constexpr uint64_t ms = 1'000'000;

/// All ranks begin at time 0.
struct Job : MemoryTrace {
    explicit Job(int ranks) : MemoryTrace(ranks) {
        for (int rank = 0; rank < ranks; ++rank) call(rank, "MPI_Init", 0, 0);
    }
    void finalize(size_t rank, uint64_t time) { call(rank, "MPI_Finalize", time, time); }
    WindowId window() { return defined.windows.add({.comm = world}); }
};

event::Send isend(int to, uint64_t request) { return {world, Rank{to}, Tag{0}, {}, Bytes{8}, RequestId{request}}; }
event::Receive irecv(int from, uint64_t request) { return {world, Rank{from}, Tag{0}, Bytes{8}, RequestId{request}}; }

Job late_sender() {
    Job job(2);
    job.receive(0, 50 * ms, 460 * ms, 1, "MPI_Recv@src/solver.c:88");
    job.send(1, 450 * ms, 455 * ms, 0, "MPI_Send@src/solver.c:71");
    job.finalize(0, 656 * ms);
    job.finalize(1, 500 * ms);
    return job;
}

TEST(Report, NamesALateSender) {
    Job job = late_sender();
    const Reported got(job);
    EXPECT_EQ(got.rows("findings", {"kind", "seconds", "rank", "site", "culprit", "culprit_site", "origin"}),
              Texts{"late_sender 400000000 0 solver.c:88 1 solver.c:71 1"});
    EXPECT_EQ(got.rows("time", {"mpi", "waiting", "transfer"}), Texts{"415000000 400000000 15000000"});
    EXPECT_EQ(got.stretches(), (Texts{"1 until 450000000", "0 until 656000000"}));
    EXPECT_EQ(got.rows("on_critical_path", {"seconds", "rank", "text"}),
              (Texts{"450000000 1 computation before MPI_Send at solver.c:71",
                     "196000000 0 computation before MPI_Finalize", "10000000 0 MPI_Recv at solver.c:88"}));
    const Efficiency& efficiency = got.report.efficiency;
    EXPECT_EQ(got.ideal(), 646 * ms);
    EXPECT_DOUBLE_EQ(efficiency.load_balance, (246.0 + 495) / 2 / 495);
    EXPECT_DOUBLE_EQ(efficiency.serialisation, 495.0 / 646);
    EXPECT_DOUBLE_EQ(efficiency.transfer, 646.0 / 656);
    EXPECT_EQ(got.rows("matrix", {"from", "to", "count", "bytes"}), Texts{"1 0 1 8"});
    EXPECT_EQ(got.rows("message_sizes", {"min_bytes", "below_bytes", "count"}), Texts{"8 16 1"});
}

TEST(Report, SumsUpWaitingThatIsScatteredOverManySites) {
    Job job(2);
    for (uint64_t line = 0; line < 200; ++line) {
        job.receive(0, 100 * line, 100 * line + 50, 1, "MPI_Recv@a.c:" + std::to_string(line + 1));
        job.send(1, 100 * line + 50, 100 * line + 50, 0);
    }
    job.finalize(0, 20'000);
    EXPECT_EQ(Reported(job).rows("findings", {"seconds", "rank", "origin"}), Texts{"10000 0 1"});
}

TEST(Report, NarrowsToATimeAndToRanks) {
    Job job = late_sender();
    const Reported window(job, {Ticks{100 * ms}, Ticks{300 * ms}});
    EXPECT_EQ(window.waits(), Texts{"late_sender 200000000 0 1"});
    EXPECT_EQ(window.rows("functions", {"function", "calls", "seconds"}), Texts{"MPI_Recv 1 200000000"});
    EXPECT_EQ(window.stretches(), Texts{"1 until 300000000"});
    EXPECT_EQ(window.rows("efficiency", {"run_seconds", "load_balance"}), Texts{"200000000 0.5"});
    EXPECT_EQ(window.rows("matrix", {"from"}), Texts{});
    EXPECT_EQ(Reported(job, {.ranks = {true, false}}).waits(), Texts{"late_sender 400000000 0 1"});
    const Reported sender(job, {.ranks = {false, true}});
    EXPECT_EQ(sender.waits(), Texts{});
    EXPECT_EQ(sender.rows("ranks", {"rank", "computation_seconds"}), Texts{"1 495000000"});
}

TEST(Waits, LateReceiverOnlyWhileTheSendBlocks) {
    Job job(2);
    job.send(0, 10, 320, 1);
    job.receive(1, 300, 320, 0);
    job.send(0, 400, 410, 1);
    job.receive(1, 900, 910, 0);
    job.call(0, "MPI_Isend", 1000, 1001, {isend(1, 1)});
    job.call(0, "MPI_Wait", 1100, 1220, {}, {event::SendComplete{RequestId{1}}});
    job.receive(1, 1200, 1230, 0);
    EXPECT_EQ(Reported(job).waits(), (Texts{"late_receiver 290 0 1", "late_receiver 100 0 1"}));
}

TEST(Waits, LateReceiverThatPostedButStayedOutOfMpi) {
    for (const uint64_t ends : {510, 2000}) {
        Job job(2);
        job.call(1, "MPI_Irecv", 0, 1, {event::ReceivePost{RequestId{1}}});
        job.send(0, 100, ends, 1);
        job.call(1, "MPI_Wait", 500, ends, {}, {irecv(0, 1)});
        EXPECT_EQ(Reported(job).waits(), ends == 510 ? Texts{"late_receiver 400 0 1"} : Texts{});
    }
}

TEST(Waits, ForAPartnerOutsideMpiWhicheverCallItReturnsWith) {
    Job job(2);
    job.call(1, "MPI_Irecv", 0, 1, {event::ReceivePost{RequestId{1}}});
    job.send(0, 100, 510, 1);
    job.call(1, "MPI_Comm_rank", 500, 512);
    job.call(1, "MPI_Wait", 515, 516, {}, {irecv(0, 1)});
    job.call(0, "MPI_Isend", 1000, 1001, {isend(1, 2)});
    job.receive(1, 1100, 2010, 0);
    job.call(0, "MPI_Wait", 2000, 2010, {}, {event::SendComplete{RequestId{2}}});
    EXPECT_EQ(Reported(job).waits(), (Texts{"late_sender 900 1 0", "late_receiver 400 0 1"}));
}

TEST(Waits, WaitallCountsOnceAndBlamesTheLast) {
    Job job(3);
    job.call(0, "MPI_Irecv", 0, 1, {event::ReceivePost{RequestId{1}}});
    job.call(0, "MPI_Irecv", 1, 2, {event::ReceivePost{RequestId{2}}});
    job.call(0, "MPI_Waitall", 100, 510, {}, {irecv(2, 2), irecv(1, 1)});
    job.send(1, 300, 301, 0);
    job.send(2, 500, 501, 0);
    EXPECT_EQ(Reported(job).waits(), Texts{"late_sender 400 0 2"});
}

TEST(Waits, ProbesWaitInPlaceOfTheReceive) {
    Job job(2);
    const event::Probe found{world, Rank{1}, Tag{0}, Bytes{8}};
    job.call(0, "MPI_Probe", 0, 310, {}, {found});
    job.receive(0, 320, 330, 1);
    job.call(0, "MPI_Mprobe", 400, 610, {}, {event::ReceivePost{RequestId{1}}, found});
    job.call(0, "MPI_Mrecv", 620, 630, {}, {irecv(1, 1)});
    job.send(1, 300, 301, 0);
    job.send(1, 600, 601, 0);
    EXPECT_EQ(Reported(job).rows("wait_causes", {"function", "seconds"}), (Texts{"MPI_Probe 300", "MPI_Mprobe 200"}));
}

TEST(Waits, ATightLoopOfPollsWaitsAndALooseOneWorks) {
    for (const uint64_t busy : {600, 10}) {
        Job job(2);
        job.call(0, "MPI_Irecv", 0, 0, {event::ReceivePost{RequestId{1}}});
        event::Enter polls = job.enter("MPI_Test");
        polls.polls = 50;
        polls.busy = Ticks{busy};
        job.add(0, 0, polls);
        job.add(0, 1000, event::Leave{polls.region});
        job.call(0, "MPI_Test", 1000, 1010, {}, {irecv(1, 1)});
        job.send(1, 1000, 1001, 0);
        const Reported got(job);
        EXPECT_EQ(got.waits(), busy == 600 ? Texts{"late_sender 1000 0 1"} : Texts{});
        EXPECT_EQ(got.rows("polling", {"calls", "fruitless", "fruitless_seconds"}),
                  Texts{"51 50 " + std::to_string(busy)});
        EXPECT_EQ(got.report.ranks[0].run.computation().value, busy == 600 ? 0 : 990);
        EXPECT_EQ(got.ideal(), 1000);
    }
}

TEST(Waits, ClocksThatDisagreeNeverMakeAWaitLongerThanItsCall) {
    Job job(2);
    job.receive(0, 0, 100, 1);
    job.send(1, 105, 106, 0);
    const Reported got(job);
    EXPECT_EQ(got.waits(), Texts{"late_sender 100 0 1"});
    ASSERT_EQ(got.report.flaws.size(), 1);
    EXPECT_TRUE(got.report.flaws[0].starts_with("Messages that arrive before they leave"));
}

TEST(Waits, InCollectivesByWhoWasThere) {
    Job barrier(3);
    for (const size_t rank : {0, 1, 2}) barrier.collective(rank, "MPI_Barrier", 100 * rank, 210, Operation::barrier);
    EXPECT_EQ(Reported(barrier).waits(), Texts{"collective 300 0 2"});
    EXPECT_EQ(Reported(barrier).ideal(), 200);

    Job reduce(3);
    reduce.collective(0, "MPI_Reduce", 50, 410, Operation::reduce, Rank{0});
    reduce.collective(1, "MPI_Reduce", 0, 10, Operation::reduce, Rank{0});
    reduce.collective(2, "MPI_Reduce", 400, 405, Operation::reduce, Rank{0});
    EXPECT_EQ(Reported(reduce).waits(), Texts{"collective 350 0 2"});

    Job bcast(3);
    bcast.collective(0, "MPI_Bcast", 0, 210, Operation::bcast, Rank{1});
    bcast.collective(1, "MPI_Bcast", 200, 205, Operation::bcast, Rank{1});
    bcast.collective(2, "MPI_Bcast", 900, 905, Operation::bcast, Rank{1});
    EXPECT_EQ(Reported(bcast).waits(), Texts{"collective 200 0 1"});

    Job part(3);
    const CommId pair = part.comm("pair", {2, 0});
    part.collective(0, "MPI_Barrier", 0, 80, Operation::barrier, Rank::none, pair);
    part.collective(2, "MPI_Barrier", 70, 80, Operation::barrier, Rank::none, pair);
    EXPECT_EQ(Reported(part).rows("communicators", {"name", "calls", "waiting_seconds"}),
              (Texts{"pair 2 70", "MPI_COMM_WORLD 0 0"}));
}

TEST(Waits, NeighbourhoodCollectivesBlameOnlyNeighbours) {
    Job job(3);
    const event::CollectiveEnd end{.operation = Operation::alltoall, .neighbourhood = true, .comm = world};
    for (const int rank : {0, 1, 2}) {
        const event::BlockSizes source{Direction::receive, Rank{rank == 0 ? 1 : 0}, 1, Bytes{8}};
        job.call(rank, "MPI_Neighbor_alltoall", 100 * static_cast<uint64_t>(rank), 300,
                 {event::CollectiveBegin{}, source}, {end});
    }
    EXPECT_EQ(Reported(job).waits(), Texts{"collective 100 0 1"});
}

TEST(Waits, NonblockingCollectivesWaitOnlyInTheirWait) {
    Job job(2);
    const event::CollectiveEnd end{.comm = world, .request = RequestId{1}};
    for (const size_t rank : {0, 1})
        job.call(rank, "MPI_Ibarrier", 500 * rank, 500 * rank, {event::CollectiveBegin{RequestId{1}}});
    job.call(0, "MPI_Wait", 300, 510, {}, {end});
    job.call(1, "MPI_Wait", 505, 510, {}, {end});
    EXPECT_EQ(Reported(job).waits(), Texts{"collective 200 0 1"});
}

TEST(Waits, InitAndFinalizeStandApart) {
    MemoryTrace job(2);
    for (const size_t rank : {0, 1}) {
        job.collective(rank, "MPI_Init", 90 * rank, 100, Operation::create_handle);
        job.collective(rank, "MPI_Finalize", 200 + 50 * rank, 900, Operation::destroy_handle);
    }
    const Reported got(job);
    EXPECT_EQ(got.rows("waits", {"collective", "init_finalize"}), Texts{"0 140"});
    EXPECT_EQ(got.rows("efficiency", {"run_seconds", "ideal_seconds"}), Texts{"150 150"});
    EXPECT_EQ(got.rows("critical_path", {"seconds"}), Texts{"150"});
}

TEST(Waits, AtFencesAndInEpochs) {
    Job job(2);
    const WindowId window = job.window();
    const auto sync = [&](int peer, bool closes) {
        const std::array members{WorldRank{peer}};
        return event::RmaGroupSync{window, job.defined.groups.add(Group(members)), closes};
    };
    for (const size_t rank : {0, 1}) {
        job.call(rank, "MPI_Win_fence", 700 * rank, 710, {event::RmaCollectiveBegin{}},
                 {event::RmaCollectiveEnd{window}});
    }
    job.call(0, "MPI_Win_start", 800, 1010, {}, {sync(1, false)});
    job.call(1, "MPI_Win_post", 1000, 1001, {}, {sync(0, false)});
    job.call(0, "MPI_Put", 1020, 1021, {event::RmaTransfer{RmaKind::put, window, Rank{1}, Bytes{64}}});
    job.call(0, "MPI_Win_complete", 1200, 1205, {}, {sync(1, true)});
    job.call(1, "MPI_Win_wait", 1100, 1210, {}, {sync(0, true)});
    const Reported got(job);
    EXPECT_EQ(got.waits(), (Texts{"rma 700 0 1", "rma 200 0 1", "rma 100 1 0"}));
    EXPECT_EQ(got.rows("rma_matrix", {"from", "to", "bytes"}), Texts{"0 1 64"});
    EXPECT_EQ(got.rows("windows", {"calls", "bytes_sent", "waiting_seconds"}), Texts{"7 64 1000"});
}

TEST(Waits, ForALockButNotForASharedOne) {
    for (const bool exclusive : {true, false}) {
        for (const uint64_t holder_returns : {505, 520}) {
            Job job(3);
            const WindowId window = job.window();
            job.call(1, "MPI_Win_lock", 0, 5, {event::RmaLock{window, Rank{2}, exclusive}});
            job.call(0, "MPI_Win_lock", 100, 510, {event::RmaLock{window, Rank{2}, false}});
            job.call(1, "MPI_Win_unlock", 500, holder_returns, {}, {event::RmaUnlock{window, Rank{2}}});
            EXPECT_EQ(Reported(job).waits(), exclusive ? Texts{"rma 400 0 1"} : Texts{});
        }
    }
}

TEST(Waits, ForATargetThatIsNotInMpi) {
    Job job(2);
    job.call(0, "MPI_Win_flush", 100, 950, {}, {event::RmaSync{job.window(), Rank{1}}});
    for (const uint64_t time : {900, 910, 920}) job.call(1, "MPI_Comm_rank", time, time + 5);
    EXPECT_EQ(Reported(job).waits(), Texts{"rma 800 0 1"});
}

TEST(Waits, OnAllTargetsForTheOneThatWasAwayAmongThousands) {
    constexpr int ranks = 2000;
    constexpr int away = 77;
    constexpr WindowId window{0};
    Job job(ranks);
    job.defined.windows.add({.comm = world});
    job.call(away, "MPI_Wtime", 5 * ms, 5 * ms);
    for (int rank = 0; rank < ranks; ++rank) {
        if (rank == away) continue;
        job.call(rank, "MPI_Win_lock_all", 10, 20, {}, {event::RmaLock{window, Rank::any}});
        job.call(rank, "MPI_Win_unlock_all", ms, 6 * ms - rank, {}, {event::RmaUnlock{window, Rank::any}});
    }
    EXPECT_EQ(Reported(job).waits(), Texts{"rma " + std::to_string(4 * ms * (ranks - 1)) + " 0 77"});
}

TEST(Matrix, RanksAllPairsWhateverTheirNumberAndSize) {
    constexpr int ranks = 500;
    std::mt19937 random(1);
    Matrix matrix(ranks);
    std::map<std::pair<int, int>, Flow> flows;
    for (int i = 0; i < 600'000; ++i) {
        // One pair outgrows its count, some outgrow their bytes, and the last senders have few receivers.
        const auto from = static_cast<int>(i % 8 == 0 ? 1 : random() % ranks);
        const auto to = static_cast<int>(i % 8 == 0 ? 2 : random() % (from < 490 ? ranks : 3));
        const Bytes bytes{i % 1000 == 1 ? uint64_t{random()} * 2 : random() % 9};
        matrix.add(WorldRank{from}, WorldRank{to}, bytes);
        flows[{from, to}] += {1, bytes};
    }
    using Ranked = std::tuple<uint64_t, uint64_t, int, int>;
    std::vector<Ranked> expected;
    expected.reserve(flows.size());
    for (const auto& [pair, flow] : flows)
        expected.emplace_back(~flow.bytes.value, ~flow.messages, pair.first, pair.second);
    std::sort(expected.begin(), expected.end());
    ASSERT_EQ(matrix.pairs(), expected.size());
    RankedPairs ranked(matrix);
    for (size_t turn = 0; turn < 2 * expected.size(); ++turn) {
        const Matrix::Pair& pair = ranked[turn % expected.size()];
        ASSERT_EQ(Ranked(~pair.bytes.value, ~pair.messages, raw(pair.from), raw(pair.to)),
                  expected[turn % expected.size()]);
    }
}

TEST(Profile, RegionsFilesAndSteals) {
    Job job(2);
    const FileId file = job.defined.files.add({.comm = world, .path = job.name("out.dat")});
    const event::Enter solve = job.enter("solve");
    job.add(0, 0, solve);
    job.add(0, 10, solve);
    job.call(0, "MPI_File_write", 20, 50, {event::IoBegin{.file = file, .write = true, .bytes = Bytes{99}}},
             {event::IoComplete{file, Bytes{90}}});
    job.add(0, 60, event::Leave{solve.region});
    job.add(0, 100, event::Leave{solve.region});
    job.call(1, "dlb steal", 0, 5);
    job.call(1, "dlb steal", 5, 9, {},
             {event::Value{job.name("dlb victim"), 0}, event::Value{job.name("dlb stolen"), 7}});
    const Reported got(job);
    EXPECT_EQ(got.rows("regions", {"region", "calls", "seconds", "own_seconds", "mpi_seconds", "bytes_sent",
                                   "min_seconds", "mean_seconds"})[0],
              "solve 2 100 70 30 90 0 50");
    EXPECT_EQ(got.rows("files", {"path", "seconds", "bytes_written", "bytes_read"}), Texts{"out.dat 30 90 0"});
    EXPECT_EQ(got.ideal(), 100);
    EXPECT_EQ(got.rows("steals", {"thief", "victim", "steals", "jobs"}), Texts{"1 0 1 7"});
    EXPECT_EQ(got.rows("balancer", {"rank", "attempts", "steals", "jobs_lost"}), (Texts{"0 0 0 7", "1 2 1 0"}));
}

TEST(Report, SurvivesFlawedTraces) {
    MemoryTrace empty(0);
    EXPECT_EQ(Reported(empty).report.flaws, Texts{"The trace has no MPI calls."});

    Job circle(3);
    for (const int rank : {0, 1}) {
        circle.receive(rank, 0, 10, 1 - rank);
        circle.send(rank, 20, 30, 1 - rank);
    }
    circle.add(2, 1, event::Leave{});
    circle.add(2, 2, isend(0, 1));
    circle.add(2, 3, circle.enter("MPI_Recv@a.c:1"));
    circle.add(2, 90, event::Mark{});
    EXPECT_EQ(Reported(circle).report.findings[0].text(),
              "Rank 2 is still in MPI_Recv at a.c:1 when the trace ends, after 87 ns (97% of its time).");
    EXPECT_EQ(Reported(circle).rows("time", {"unfinished", "transfer"}), Texts{"87 20"});
}

/// A random program of messages and barriers, run on a network with `latency` and on one without.
struct Simulation {
    Simulation(unsigned seed, size_t ranks, int steps, uint64_t latency)
        : job(static_cast<int>(ranks)), real(ranks), ideal(ranks), path(ranks, std::vector<uint64_t>(ranks)) {
        std::mt19937 random(seed);
        for (int step = 0; step < steps; ++step) {
            const size_t a = random() % ranks;
            const size_t b = (a + 1 + random() % (ranks - 1)) % ranks;
            for (std::vector<uint64_t>* clock : {&real, &ideal, &path[a]})
                (*clock)[a] += seed % 2 * (step * 7919 % 1000);
            const uint64_t work = random() % 3 * (random() % 100'000);
            for (std::vector<uint64_t>* clock : {&real, &ideal, &path[b]}) (*clock)[b] += work;
            random() % 50 == 0 ? barrier(latency) : message(a, b, latency);
        }
        for (size_t rank = 0; rank < ranks; ++rank) job.finalize(rank, real[rank]);
    }

    void message(size_t from, size_t to, uint64_t latency) {
        const uint64_t ready = std::max(real[from], real[to]);
        job.send(from, real[from], real[from], static_cast<int>(to));
        job.receive(to, real[to], ready + latency, static_cast<int>(from));
        late_sender += ready - real[to];
        if (ready > real[to]) path[to] = path[from];
        path[to][to] += latency;
        real[to] = ready + latency;
        ideal[to] = std::max(ideal[to], ideal[from]);
    }

    void barrier(uint64_t latency) {
        const uint64_t ready = *std::max_element(real.begin(), real.end());
        const auto last = path[std::max_element(real.begin(), real.end()) - real.begin()];
        ties += std::count(real.begin(), real.end(), ready) - 1;
        std::fill(ideal.begin(), ideal.end(), *std::max_element(ideal.begin(), ideal.end()));
        for (size_t rank = 0; rank < real.size(); ++rank) {
            job.collective(rank, "MPI_Barrier", real[rank], ready + latency, Operation::barrier);
            collective += ready - real[rank];
            if (ready > real[rank]) path[rank] = last;
            path[rank][rank] += latency;
            real[rank] = ready + latency;
        }
    }

    Job job;
    std::vector<uint64_t> real, ideal;
    std::vector<std::vector<uint64_t>> path;  ///< The time that each rank has on the path to each rank.
    uint64_t late_sender = 0, collective = 0, ties = 0;
};

TEST(Analysis, AgreesWithASimulationOfRandomPrograms) {
    int paths_compared = 0;
    for (unsigned seed = 0; seed < 120; ++seed) {
        SCOPED_TRACE(seed);
        Simulation known(seed, 2 + seed % 7, seed < 8 ? 30'000 : 200, seed % 3 * 5000);
        const Reported got(known.job);
        const auto last = std::max_element(known.real.begin(), known.real.end());
        ASSERT_EQ(got.rows("waits", {"late_sender", "late_receiver", "collective"}),
                  Texts{std::to_string(known.late_sender) + " 0 " + std::to_string(known.collective)});
        uint64_t charged = 0;
        for (const RankSummary& rank : got.report.ranks) charged += rank.originated.value;
        ASSERT_EQ(charged, known.late_sender + known.collective);
        ASSERT_EQ(got.ideal(), *std::max_element(known.ideal.begin(), known.ideal.end()));
        ASSERT_EQ(got.rows("critical_path", {"seconds"}), Texts{std::to_string(*last)});
        if (known.ties > 0) continue;  // Then several paths are right.
        ++paths_compared;
        for (const RankSummary& rank : got.report.ranks) {
            ASSERT_EQ(rank.on_critical_path.value, known.path[last - known.real.begin()][raw(rank.rank)]);
        }
    }
    EXPECT_GT(paths_compared, 60);
}

TEST(Analysis, StaysExactBehindAMessageThatIsReceivedMuchLater) {
    constexpr uint64_t rounds = 150'000;
    Job job(3);
    job.send(2, 0, 1, 0);
    for (uint64_t time = 0; time < 10 * rounds; time += 10) {
        job.receive(0, time, time + 10, 1);
        job.send(1, time + 7, time + 8, 0);
    }
    job.receive(0, 10 * rounds, 10 * rounds + 1, 2);
    const Reported got(job);
    EXPECT_EQ(got.waits(), Texts{"late_sender " + std::to_string(7 * rounds) + " 0 1"});
    EXPECT_EQ(got.ideal(), 9 * rounds - 2);
}

TEST(Diff, FollowsMovedLinesAndPutsTheLargestFirst) {
    const auto snapshot = [](uint64_t delay, const std::string& line, bool extra) {
        Job job(2);
        job.receive(0, 0, delay + 10, 1, "MPI_Recv@a.c:" + line);
        job.send(1, delay + 5, delay + 6, 0, "MPI_Send@a.c:5");
        if (extra) job.call(0, "MPI_Wtime@a.c:99", delay + 30, delay + 33);
        return report::Snapshot(*analyse(job), "trace");
    };
    const report::Snapshot before = snapshot(100, "10", false);
    const report::Snapshot after = snapshot(600, "12", true);
    EXPECT_EQ(
        rows_of(report::compare({before, after}), "call_sites", {"change_seconds", "waiting_change_seconds", "text"}),
        (Texts{"500 0 computation before MPI_Send at a.c:5", "500 500 MPI_Recv at a.c:12 (was a.c:10)",
               "20 0 computation before MPI_Wtime at a.c:99 (new)", "3 0 MPI_Wtime at a.c:99 (new)"}));
    EXPECT_EQ(rows_of(report::compare({after, after}), "call_sites", {"text"}), Texts{});
}

}  // namespace
}  // namespace commtrail
