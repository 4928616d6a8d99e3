// The rules for findings, on made-up traces with samples. A tick is a nanosecond.
#include <gtest/gtest.h>

#include <algorithm>
#include <cerrno>

#include "tests/unit/reported.hpp"
#include "tools/report/diff.hpp"

namespace commtrail {
namespace {

constexpr uint64_t ms = 1'000'000;

/// Runs an imagined program. Each rank has a clock, and a sample stands for a millisecond.
class Program : public MemoryTrace {
public:
    explicit Program(int ranks, bool is_sampled = true)
        : MemoryTrace(ranks), now(static_cast<size_t>(ranks)), samples_(now.size()) {
        for (int rank = 0; rank < ranks; ++rank) {
            call(rank, "MPI_Init", 0, 0);
            if (is_sampled) defined.samples[WorldRank{rank}] = 1;
        }
    }

    /// `main/solve/relax`. A name with `.so:` before it is in that library.
    SiteId path(const std::string& functions) {
        if (paths_.contains(functions)) return paths_[functions];
        const size_t slash = functions.rfind('/');
        Site site{.caller = slash == std::string::npos ? SiteId::none : path(functions.substr(0, slash)),
                  .function = functions.substr(slash + 1)};
        const size_t colon = site.function.find(':');
        site.module = defined.modules.add({colon == std::string::npos ? "app" : site.function.substr(0, colon), ""});
        site.function.erase(0, colon + 1);
        site.file = site.function + ".c";
        site.line = 1;
        return paths_[functions] = defined.sites.add(site);
    }

    void note(size_t rank, SampleKind kind, uint64_t amount, uint32_t thread = 0) {
        samples_[rank].push_back({Ticks{now[rank]}, kind, thread + 1, 0, SiteId::none, amount});
    }
    /// On thread 0 the rank's clock goes on.
    void spend(size_t rank, uint64_t milliseconds, const std::string& functions, SampleKind kind = SampleKind::running,
               uint32_t thread = 0) {
        for (uint64_t i = 0; i < milliseconds; ++i) {
            samples_[rank].push_back({Ticks{now[rank] + i * ms + ms / 2}, kind, thread + 1,
                                      thread == 0 ? 0 : Sample::no_location, path(functions), ms});
        }
        if (thread == 0) now[rank] += milliseconds * ms;
    }
    void mpi(size_t rank, const std::string& function, const std::string& from, uint64_t until, const Bodies& starts,
             const Bodies& completes) {
        const RegionId region = enter(function).region;
        add(rank, now[rank], event::Enter{region, path(from)});
        for (const Event::Body& body : starts) add(rank, now[rank], body);
        for (const Event::Body& body : completes) add(rank, until, body);
        add(rank, now[rank] = until, event::Leave{region});
    }
    void barrier(const std::string& from = "main", uint64_t length = 0) {
        const uint64_t all = *std::max_element(now.begin(), now.end());
        for (size_t rank = 0; rank < now.size(); ++rank)
            mpi(rank, "MPI_Barrier", from, all + length, {event::CollectiveBegin{}},
                {event::CollectiveEnd{.comm = world}});
    }
    void pass(int from, int to, uint64_t latency = 0, Bytes bytes = {8}) {
        mpi(from, "MPI_Send", "main", now[from], {event::Send{world, Rank{to}, Tag{0}, {}, bytes}}, {});
        mpi(to, "MPI_Recv", "main", std::max(now[from], now[to]) + latency, {},
            {event::Receive{world, Rank{from}, Tag{0}, bytes}});
    }
    Program& finalized() {
        for (size_t rank = 0; rank < now.size(); ++rank) call(rank, "MPI_Finalize", now[rank], now[rank]);
        return *this;
    }

    std::shared_ptr<SampleReader> samples(WorldRank rank) override {
        std::vector<Sample>& all = samples_.at(static_cast<size_t>(raw(rank)));
        std::stable_sort(all.begin(), all.end(), [](const Sample& a, const Sample& b) { return a.time < b.time; });
        return std::make_shared<Samples>(all);
    }

    std::vector<uint64_t> now;

private:
    class Samples : public SampleReader {
    public:
        explicit Samples(std::span<const Sample> all) : left_(all) {}
        bool next(Sample& sample) override {
            if (left_.empty()) return false;
            sample = left_.front();
            left_ = left_.subspan(1);
            return true;
        }

    private:
        std::span<const Sample> left_;
    };

    std::vector<std::vector<Sample>> samples_;
    std::map<std::string, SiteId> paths_;
};

/// `CAUSE ORIGIN FUNCTION GAIN` for each finding, with the gain in milliseconds.
Texts causes_of(Program& program) {
    Texts all;
    const Reported got(program.finalized());
    for (const report::Finding& finding : got.report.findings) {
        all.push_back(finding.cause + " " + std::to_string(raw(finding.origin)) + " " + finding.cause_function + " " +
                      (finding.gain ? std::to_string((finding.gain->value + ms / 2) / ms) : "-"));
    }
    return all;
}

TEST(Causes, AFindingOnTransferLinksToTheLongestTransferAndNotToAWait) {
    Program program(2);
    program.spend(0, 100, "main/prepare");
    program.pass(0, 1, 10 * ms, Bytes{1 << 30});
    program.now[0] = program.now[1];
    program.pass(0, 1, 60 * ms, Bytes{1 << 30});
    const Texts found = Reported(program.finalized()).rows("findings", {"cause", "from", "to"});
    EXPECT_EQ(std::ranges::count(found, "network 110000000 170000000"), 1) << testing::PrintToString(found);
}

TEST(Causes, TheFunctionThatTakesLongerAndNotTheLargest) {
    Program program(4);
    for (int step = 0; step < 10; ++step) {
        for (size_t rank = 0; rank < 4; ++rank) {
            program.spend(rank, 20, "main/step/integrate");
            program.spend(rank, rank == 2 ? 12 : 4, "main/step/refine/libm.so:exp");
        }
        program.barrier("main/step");
    }
    const Reported got(program.finalized());
    EXPECT_EQ(got.rows("findings", {"text"}),
              Texts{"Rank 2 computes 3.0 times as long as the others in refine (refine.c:1, called from step). "
                    "That makes ranks 0-1,3 wait 0.24 s in all, mostly in MPI_Barrier at step (step.c:1). "
                    "With the work spread evenly, the run would take about 60.0 ms less (19% of its time)."});
    EXPECT_EQ(
        got.rows("findings", {"cause", "origin", "cause_function", "cause_site", "gain_seconds", "kind", "culprit"}),
        Texts{"computation 2 refine refine.c:1 60000000 collective 2"});
    EXPECT_EQ(got.rows("hot_functions", {"function", "seconds", "max_rank"}),
              (Texts{"integrate 800000000 0", "exp 240000000 2"}));
    EXPECT_EQ(got.rows("call_tree", {"text", "computation_seconds", "waiting_seconds"}),
              (Texts{"main 1040000000 240000000", ". step 1040000000 240000000", ". . integrate 800000000 0",
                     ". . MPI_Barrier 0 240000000", ". . refine 240000000 0", ". . . exp 240000000 0"}));
}

TEST(Causes, AMessengerIsNotCharged) {
    Program program(4);
    for (int step = 0; step < 10; ++step) {
        program.spend(0, 20, "main/relax");
        for (int rank = 0; rank < 3; ++rank) program.pass(rank, rank + 1);
    }
    EXPECT_EQ(causes_of(program), Texts{"computation 0 relax 120"});  // Three senders, in a pipeline of 12 turns.
    EXPECT_EQ(Reported(program).rows("origins", {"rank", "seconds", "direct_seconds", "activity"}),
              Texts{"0 600000000 200000000 computation"});
}

TEST(Causes, ASecondBottleneckLimitsTheGain) {
    Program program(3);
    for (int step = 0; step < 10; ++step) {
        program.spend(0, 30, "main/wait_a_bit/libc.so:usleep", SampleKind::asleep);
        program.spend(1, 20, "main/save/libc.so:write", SampleKind::in_io);
        program.barrier();
    }
    EXPECT_EQ(causes_of(program), Texts{"sleep 0 wait_a_bit 100"});
    EXPECT_EQ(Reported(program).rows("time", {"computation", "sleep", "file_io"}), Texts{"0 300000000 200000000"});
}

TEST(Causes, RanksOnOneCpuAreNoFaultOfTheNetwork) {
    Program program(2);
    for (const size_t rank : {0, 1}) program.note(rank, SampleKind::allowed_cpus, CpuRange{3, 1}.amount());
    for (int step = 0; step < 10; ++step) {
        for (const size_t rank : {0, 1}) program.spend(rank, 4, "main/relax");
        for (const size_t rank : {0, 1}) {
            program.spend(rank, 4, "main", SampleKind::waiting_for_cpu);
            program.now[rank] -= 4 * ms;
        }
        program.barrier("main", 4 * ms);
    }
    const Reported got(program.finalized());
    EXPECT_EQ(got.rows("findings", {"cause", "gain_seconds"}), Texts{"descheduled 40000000"});
    EXPECT_EQ(got.report.findings.at(0).sentences[0], "Ranks 0-1 share CPU 3, and each waits for it 50% of its time.");
    EXPECT_EQ(got.rows("efficiency", {"transfer"}), Texts{"1"});
    EXPECT_EQ(got.rows("time", {"waiting", "transfer"}), Texts{"80000000 0"});
}

TEST(Causes, ASerialSectionLeavesThreadsIdleIfTheyHaveCpus) {
    for (const uint32_t cpus : {1, 2}) {
        Program program(1);
        program.note(0, SampleKind::allowed_cpus, CpuRange{0, cpus}.amount());
        for (int step = 0; step < 10; ++step) {
            program.spend(0, 20, "libgomp.so:spin", SampleKind::running, 1);
            program.spend(0, 20, "main/assemble");
            program.spend(0, 30, "libgomp.so:start/solve", SampleKind::running, 1);
            program.spend(0, 30, "main/libgomp.so:GOMP_parallel/solve");
            program.barrier();
        }
        EXPECT_EQ(causes_of(program), cpus == 2 ? Texts{"idle_threads 0 assemble 100"} : Texts{});
    }
}

TEST(Causes, AFewSlowSteps) {
    Program program(2);
    for (int step = 0; step < 200; ++step) {
        for (const size_t rank : {0, 1}) {
            program.spend(rank, 2, "main/relax");
            program.spend(rank, step >= 120 && step <= 124 ? 100 : 0, "main/remesh");
        }
        program.barrier();
    }
    EXPECT_EQ(causes_of(program), Texts{"slow_steps 0 remesh 500"});
    EXPECT_TRUE(
        Reported(program).report.findings.at(0).text().starts_with("Steps 120 to 124 of 200 take 57% of the run"));
}

TEST(Causes, CallsInQuickGroupsAreOneStep) {
    for (const int calls : {2, 3, 4, 6, 26}) {
        Program program(2);
        for (int step = 0; step < 200; ++step) {
            for (const size_t rank : {0, 1}) {
                program.spend(rank, 2, "main/relax");
                program.spend(rank, step >= 120 && step <= 124 ? 100 : 0, "main/remesh");
            }
            for (int call = 0; call < calls; ++call) program.barrier();
        }
        const std::string text = Reported(program).report.findings.at(0).text();
        EXPECT_TRUE(text.starts_with("Steps 120 to 124 of 200 take")) << calls << ": " << text;
    }
}

TEST(Causes, TheWorkBetweenRunsOfAnInnerLoopIsNoSlowStep) {
    for (const int calls : {6, 1500}) {
        Program program(2);
        for (int round = 0; round < 3; ++round) {
            for (const size_t rank : {0, 1}) program.spend(rank, 500, "main/relax");
            for (int call = 0; call < calls; ++call) program.barrier();
        }
        for (const std::string& cause : causes_of(program)) EXPECT_FALSE(cause.starts_with("slow_steps")) << calls;
    }
}

TEST(Causes, RanksThatAreLateInTurnOrComputeOneAfterAnother) {
    Program varying(2);
    Program serial(2);
    for (int step = 0; step < 20; ++step) {
        for (const int rank : {0, 1}) varying.spend(rank, rank == step % 2 ? 30 : 10, "main/track");
        varying.barrier();
        serial.spend(step % 2, 10, "main/sweep");
        serial.pass(step % 2, 1 - step % 2);
    }
    EXPECT_EQ(causes_of(varying), Texts{"computation 0 track 200"});
    EXPECT_EQ(causes_of(serial), Texts{"serialisation 0 sweep 100"});
}

TEST(Causes, TheNetworkOnlyWhereThereIsData) {
    const auto causes = [](int messages, uint64_t latency, Bytes bytes) {
        Program program(2);
        for (int i = 0; i < messages; ++i) program.pass(i % 2, 1 - i % 2, latency, bytes);
        return causes_of(program).at(0);
    };
    EXPECT_EQ(causes(2000, 2000, {8}), "small_messages 0 MPI_Recv 4");
    EXPECT_EQ(causes(20, ms, {1 << 20}), "network 0 MPI_Recv 20");
    EXPECT_EQ(causes(20, ms, {8}), "unknown 0 MPI_Recv 20");
}

TEST(Causes, AnEvenRunHasNoneAndSaysWhereItsTimeGoes) {
    Program program(2);
    for (int step = 0; step < 20; ++step) {
        for (const size_t rank : {0, 1}) program.spend(rank, 10, "main/relax");
        program.barrier();
    }
    EXPECT_EQ(causes_of(program), Texts{});
    EXPECT_TRUE(Reported(program).report.verdict().ends_with("is in relax (relax.c:1, called from main)."));
}

TEST(Causes, WithoutSamplesTheStretchIsNamedByTheCallerThatTellsItApart) {
    Program program(2, false);
    for (int step = 0; step < 10; ++step) {
        program.barrier("main/even/library/sum");
        program.spend(1, 10, "main");
        program.barrier("main/uneven/library/sum");
    }
    EXPECT_EQ(Reported(program.finalized()).report.findings.at(0).sentences[0],
              "Rank 1 takes 0.10 s longer than the others before MPI_Barrier at sum (sum.c:1), called from uneven "
              "(uneven.c:1).");
}

TEST(Causes, TheGainOfALongTraceComesFromAPartOfIt) {
    constexpr uint64_t steps = 100'000;
    Program program(2, false);
    for (uint64_t step = 0; step < steps; ++step) {
        program.now = {program.now[0] + ms, program.now[1] + 3 * ms};
        program.barrier();
    }
    const Reported got(program.finalized());
    EXPECT_NEAR(static_cast<double>(got.report.findings.at(0).gain.value_or(Ticks{}).value) / ms, steps, steps / 100.0);
}

TEST(Causes, PerfThatIsDeniedIsToldOnceWithItsRemedy) {
    for (const auto& [error, remedy] : {std::pair(EACCES, "perf_event_paranoid"), std::pair(ENOMEM, "ulimit -l")}) {
        Program program(3);
        for (const size_t rank : {0, 1, 2}) program.note(rank, SampleKind::perf_denied, static_cast<uint64_t>(error));
        const Reported got(program.finalized());
        ASSERT_EQ(got.report.flaws.size(), 1);
        EXPECT_NE(got.report.flaws[0].find(remedy), std::string::npos);
    }
}

TEST(Diff, NamesThePathThatScalesWorst) {
    std::vector<report::Snapshot> runs;
    for (const int ranks : {1, 2, 4}) {
        Program program(ranks);
        for (int rank = 0; rank < ranks; ++rank) {
            program.spend(rank, 40 / ranks, "main/solve");
            program.spend(rank, 10, "main/setup");
        }
        runs.emplace_back(*analysis::analyse(program.finalized()), "trace");
    }
    const std::vector<report::Sheet> sheets = compare(runs);
    EXPECT_EQ(rows_of(sheets, "runs", {"ranks", "speedup"}).at(2), "4 2.5");
    EXPECT_EQ(rows_of(sheets, "scaling", {"path", "change_seconds"}).at(0), "main > setup 30000000");
}

TEST(Causes, FindsTheSameWorkBeforeAnotherCall) {
    Program program(2);
    for (int step = 0; step < 10; ++step) {
        program.spend(0, 30, "main/forces");
        program.spend(1, 10, "main/forces");
        // Rank 1 makes one call more, so its work lies before that one.
        program.mpi(1, "MPI_Comm_set_name", "main", program.now[1], {}, {});
        program.barrier();
    }
    EXPECT_EQ(causes_of(program), Texts{"computation 0 forces 100"});
}

}  // namespace
}  // namespace commtrail
