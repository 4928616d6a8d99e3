// A journal that has dropped its oldest blocks gives the same profile as one that has all. A tick is a nanosecond.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "output/base/error.hpp"
#include "output/merge/journal_trace.hpp"
#include "tests/unit/journal_maker.hpp"
#include "tests/unit/reported.hpp"
#include "tools/report/diff.hpp"

namespace commtrail {
namespace {

namespace fs = std::filesystem;
using journal::CallSiteId;
using journal::Defines;
namespace record = journal::record;

/// Rank 0 of 4. The seed decides which calls it makes. Its destruction is like a kill.
class RandomRank : public JournalMaker {
public:
    RandomRank(const TraceFolder& folder, uint64_t seed, const journal::Limit& limit)
        : JournalMaker(folder, 0, 4, 1 << 19), random_(seed) {
        writer.set_limit(limit);
        define(init, {"MPI_Init", Role::function});
        define(commit, {"MPI_Type_commit", Role::function});
        define(solve, {"solve", Role::user});
        define(smooth, {"smooth", Role::user});
        stream.enter(init, later());
        stream.leave(later());
    }

    void make_calls(int count) {
        while (count-- > 0) make_call();
    }

    /// Each gets one message, and is freed.
    void make_communicators(uint32_t count) {
        for (uint32_t id = 1; id <= count; ++id) {
            writer.define(Defines::comm, CommId{id}, Communicator{Uuid{1, 1}.child({9, id}), GroupId{0}});
            stream.enter(send, later());
            stream.put(event::Send{CommId{id}, Rank{3}, Tag{0}, {}, Bytes{8}});
            stream.put(event::CommDestroy{CommId{id}});
            stream.leave(later());
        }
    }

private:
    static constexpr CallSiteId init{4};
    static constexpr CallSiteId commit{5};
    static constexpr CallSiteId solve{6};
    static constexpr CallSiteId smooth{7};

    void define(CallSiteId id, const Region& region) {
        writer.define(Defines::region, RegionId{raw(id)}, region);
        writer.define(Defines::call_site, id, journal::CallSite{RegionId{raw(id)}, SiteId{0}});
    }
    Ticks later() { return now_ += Ticks{1 + random_() % 999}; }
    Rank any_peer() { return static_cast<Rank>(1 + random_() % 3); }
    Bytes any_size() { return {random_() % (1U << random_() % 30)}; }

    void make_call() {
        const uint64_t kind = random_() % 8;
        if (kind == 0 && open_regions_ < 3) {
            ++open_regions_;
            return stream.enter(random_() % 2 == 0 ? solve : smooth, later());
        }
        if (kind == 1 && open_regions_ > 0) {
            --open_regions_;
        } else if (kind == 2) {
            stream.enter(commit, later());
            return stream.leave_local(later());
        } else if (kind == 3) {
            for (uint64_t polls = 1 + random_() % 5; polls > 0; --polls) {
                stream.begin_poll(test, later());
                stream.count_fruitless_poll(later(), {});
            }
            // Only events can tell whether the time between the polls of a tight loop is waiting.
            now_ += Ticks{100'000};
            stream.enter(barrier, later());
        } else if (kind == 4) {
            stream.enter(receive, later());
            stream.set_time(later());
            stream.put(event::Receive{CommId{0}, any_peer(), Tag{0}, any_size()});
            return stream.put(record::LeaveNow{});
        } else {
            announce(kind);
            if (random_() % 10 == 0) stream.put(record::Failed{});
        }
        stream.leave(later());
    }

    void announce(uint64_t kind) {
        stream.enter(kind == 5 ? barrier : send, later());
        if (kind == 5) {
            stream.put(record::Collective{{.comm = CommId{0}, .sent = any_size(), .received = any_size()}});
        } else if (kind == 6) {
            stream.put(event::RmaTransfer{RmaKind::put, WindowId{0}, any_peer(), any_size()});
        } else {
            stream.put(event::Send{CommId{0}, any_peer(), Tag{0}, {}, any_size()});
        }
    }

    std::mt19937_64 random_;
    Ticks now_{};
    int open_regions_ = 0;
};

/// Only the live file fits, so the journal keeps as little as it can.
const journal::Limit tiny{1, 0, "a test"};

Texts whole_run_of(const TraceFolder& folder, const JournalTrace::Options& options = {}) {
    JournalTrace trace(folder, options);
    const Reported got(trace);
    Texts all;
    const auto add = [&](const std::string& key, const Texts& columns) {
        for (const std::string& row : got.rows(key, columns)) all.push_back(fmt::format("{}: {}", key, row));
    };
    add("efficiency", {"run_seconds", "max_computation_seconds"});
    add("functions", {"function", "calls", "seconds", "bytes_sent", "bytes_received"});
    add("regions", {"region", "calls", "seconds", "own_seconds", "mpi_seconds", "bytes_sent"});
    add("polling", {"fruitless", "fruitless_seconds"});
    add("matrix", {"from", "to", "count", "bytes"});
    add("rma_matrix", {"from", "to", "count", "bytes"});
    add("message_sizes", {"min_bytes", "count", "bytes"});
    std::sort(all.begin(), all.end());
    return all;
}

uint64_t bytes_in(const fs::path& folder) {
    uint64_t bytes = 0;
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) bytes += file.file_size();
    return bytes;
}

TEST(Totals, GiveTheProfileOfTheWholeRunWhateverIsDropped) {
    for (uint64_t seed = 1; seed <= 8; ++seed) {
        const TemporaryFolder all;
        const TemporaryFolder recent;
        const int calls = 4000 + 777 * static_cast<int>(seed);
        RandomRank(all, seed, {}).make_calls(calls);
        RandomRank(recent, seed, {seed % 2, 64 << 10, "a test"}).make_calls(calls);
        const Texts expected = whole_run_of(all);
        EXPECT_EQ(fs::exists(recent.journals() / "rank-0.totals-0"), seed % 2 == 1);
        EXPECT_EQ(whole_run_of(recent), expected) << seed;
        EXPECT_TRUE(JournalTrace(recent, {.becomes_archive = true}).reference().journal.threads.at(0).has_holes());
        EXPECT_EQ(whole_run_of(recent, {.becomes_archive = true}), expected) << seed;
    }
}

TEST(Totals, AKillWhileTheyAreStoredLosesNothing) {
    const TemporaryFolder folder;
    const TemporaryFolder killed;
    RandomRank rank(folder, 1, tiny);
    const auto older = folder.journals() / "rank-0.totals-0";
    while (!fs::exists(folder.journals() / "rank-0.totals-1")) rank.make_calls(1);
    rank.make_calls(1);
    fs::copy(folder.journals(), killed.journals());
    const Texts expected = whole_run_of(killed);

    std::string newer(fs::file_size(older), '\0');
    const auto stored = [&] { return std::string(std::istreambuf_iterator<char>(std::ifstream(older).rdbuf()), {}); };
    for (const std::string before = stored(); (newer = stored()) == before;) rank.make_calls(10);
    for (const size_t written : {size_t{50}, size_t{100}, newer.size() / 2}) {
        std::fstream(killed.journals() / older.filename()) << newer.substr(0, written);
        EXPECT_EQ(whole_run_of(killed), expected) << written;
    }
}

TEST(Totals, FreedCommunicatorsGoWithTheirEvents) {
    constexpr uint64_t limit = 640 << 10;
    const TemporaryFolder folder;
    RandomRank(folder, 1, {limit, 128 << 10, "a test"}).make_communicators(150'000);
    EXPECT_LE(bytes_in(folder.journals()), limit);
    for (const bool becomes_archive : {false, true}) {
        JournalTrace trace(folder, {.becomes_archive = becomes_archive});
        EXPECT_EQ(trace.reference().journal.damage, Texts());
        EXPECT_LT(trace.definitions().comms.size(), becomes_archive ? 2000 : 10'000);
        EXPECT_EQ(Reported(trace).rows("matrix", {"to", "count", "bytes"}), Texts{"3 150000 1200000"});
    }
}

TEST(Totals, AReportSaysWhatCoversLess) {
    const TemporaryFolder folder;
    RandomRank(folder, 1, tiny).make_calls(20'000);
    JournalTrace trace(folder, {});
    const Reported got(trace);
    EXPECT_NE(got.report.headline().find("waits and findings only of the last "), std::string::npos);
    EXPECT_EQ(got.rows("efficiency", {"serialisation", "transfer"}), Texts{"null null"});
    EXPECT_THROW(analysis::analyse(trace, {.to = Ticks{100'000}}), Error);

    const auto speedups = [&](const analysis::Scope& scope) {
        const report::Snapshot run(*analysis::analyse(trace, scope), "trace");
        const std::vector runs{run, run};
        return rows_of(report::compare(runs), "runs", {"speedup"});
    };
    EXPECT_EQ(speedups({}), (Texts{"1", "1"}));
    EXPECT_EQ(speedups({.from = Ticks{100'000}}), (Texts{"null", "null"}));
}

TEST(Totals, OfLocalCallsAreTimeInMpiAndNoComputation) {
    MemoryTrace trace(1);
    trace.call(0, "MPI_Init", 0, 100);
    trace.call(0, "MPI_Barrier", 700, 800);
    const event::Enter pack = trace.enter("MPI_Pack@a.c:3");
    trace.add(0, 1100, event::CallTotals{.region = pack.region, .site = pack.site, .calls = 50, .time = Ticks{300}});
    trace.call(0, "MPI_Finalize", 1100, 1100);
    const Reported got(trace);
    EXPECT_EQ(got.rows("functions", {"function", "calls", "seconds"})[0], "MPI_Pack 50 300");
    EXPECT_EQ(got.rows("time", {"computation", "mpi"}), Texts{"600 400"});
    EXPECT_EQ(got.rows("call_tree", {"function", "seconds"})[0], "(outside MPI) 600");
    EXPECT_EQ(Reported(trace, {.from = Ticks{600}}).rows("functions", {"function", "calls"})[0], "MPI_Pack 25");
    EXPECT_EQ(got.rows("findings", {"cause", "cause_function", "gain_seconds"})[0], "local_calls MPI_Pack 300");
}

}  // namespace
}  // namespace commtrail
