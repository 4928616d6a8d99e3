// The balancer's protocol, driven through seeded interleavings on a simulated cluster.
#include <gtest/gtest.h>

#include "tests/simulator/rounds.hpp"

namespace commtrail::simulator {
namespace {

using namespace std::chrono_literals;
using dlb::Numbering;
using dlb::Range;
using Stats = commtrail_dlb_stats;

Time instant(Range) { return 10ns; }

/// Remote and local steps take like times here, so that they collide often.
Machine chaotic(int ranks, int ranks_per_node, Word seed) {
    return {.ranks = ranks, .ranks_per_node = ranks_per_node, .memory_access = 25ns, .latency = 50ns, .chaos = seed};
}

int64_t total(const Report& report, int64_t Stats::*count) {
    int64_t sum = 0;
    for (const RankReport& rank : report) sum += rank.stats.*count;
    return sum;
}

Round random_round(std::mt19937_64& random, int ranks) {
    const Word sizes[] = {0, random() % ranks, random() % 40, (Word{1} << 32) + random() % 1000, INT64_MAX};
    Round round{.jobs = sizes[random() % std::size(sizes)], .cost = instant};
    round.at_most = round.jobs / 20 + 1 + random() % 2;
    if (random() % 2 == 0) round.cost = [](Range slice) { return Time(slice.front % 7 * 300); };
    if (random() % 2 == 0) round.hoarder = random() % ranks;
    if (ranks > 1 && random() % 4 == 0) round.quitter = random() % ranks;
    if (round.jobs < 100 && random() % 4 == 0) round.numbering = Numbering::round_robin(round.jobs, ranks);
    return round;
}

TEST(Dlb, HandsOutEachJobOnceInAnyInterleaving) {
    Stats seen{};
    for (Word seed = 0; seed < 600; ++seed) {
        std::mt19937_64 random(seed);
        const int ranks = 1 + static_cast<int>(seed % 8);
        const int ranks_per_node = 1 + static_cast<int>(random() % ranks);
        std::vector<Round> rounds(5);
        for (Round& round : rounds) round = random_round(random, ranks);
        const std::vector<Report> reports = simulate(chaotic(ranks, ranks_per_node, seed), rounds, seed);
        for (size_t number = 0; number < rounds.size(); ++number) {
            ASSERT_TRUE(exactly_once(reports[number], rounds[number].jobs)) << "seed " << seed << ", round " << number;
            for (const auto count : {&Stats::steals_won, &Stats::steals_remote, &Stats::steals_contended})
                seen.*count += total(reports[number], count);
        }
    }
    EXPECT_GT(seen.steals_remote, 1000);
    EXPECT_GT(seen.steals_won - seen.steals_remote, 1000);
    EXPECT_GT(seen.steals_contended, 1000);
}

TEST(Dlb, NoRankIsLetGoWhileJobsAreLeft) {
    for (Word seed = 0; seed < 100; ++seed) {
        // A job is long enough for the news to spread, had the round been called over one job early.
        const Round round{.jobs = 9, .cost = [](Range) { return 20us; }, .hoarder = 2};
        Machine machine = chaotic(4, 1 + static_cast<int>(seed % 4), seed);
        const Report report = simulate(machine, {round}, seed)[0];
        for (const RankReport& leaver : report) {
            // Taking a job ends with a few steps, which the slowest interleaving stretches to this.
            for (const RankReport& taker : report) ASSERT_GE(leaver.left_at + 5us, taker.last_slice_at) << seed;
        }
    }
}

TEST(Dlb, AThiefTakesTheBackHalfAndKeepsItsFirstSlice) {
    for (const int ranks_per_node : {1, 2}) {
        const Round round{.jobs = 101, .at_most = 10, .cost = [](Range) { return 100us; }, .hoarder = 0};
        const Report report = simulate({.ranks = 2, .ranks_per_node = ranks_per_node}, {round})[0];
        EXPECT_EQ(report[0].slices[0].front, 0);
        EXPECT_EQ(report[1].slices[0].front, 55);
        EXPECT_EQ(report[1].slices[0].back, 65);
    }
}

TEST(Dlb, ARankDeepInAJobIsRobbedAndHoldsNobodyBack) {
    for (const int ranks_per_node : {1, 3, 8}) {
        const Round round{.jobs = 200, .cost = [](Range slice) { return slice.front == 0 ? Time(10ms) : 1us; }};
        const Report report = simulate({.ranks = 8, .ranks_per_node = ranks_per_node}, {round})[0];
        EXPECT_TRUE(exactly_once(report, round.jobs));
        EXPECT_EQ(report[0].stats.jobs, 1);
        for (int rank = 1; rank < 8; ++rank) EXPECT_LT(report[rank].left_at, 1ms);
    }
}

TEST(Dlb, StealsWithinTheNodeFirst) {
    // Ranks 0 and 2 have the costly jobs, so each node has enough to do until the end.
    const auto cost = [](Range slice) { return slice.front / 100 % 2 == 0 ? Time(100us) : 0us; };
    const Report report = simulate({.ranks = 4, .ranks_per_node = 2}, {{.jobs = 400, .cost = cost}})[0];
    EXPECT_LT(report[1].slices[100].front, 100);
    EXPECT_EQ(report[3].slices[100].front / 100, 2);
}

TEST(Dlb, WorkPerRankDoesNotFollowTheNumberOfRanks) {
    const auto remote_operations_per_rank = [](int ranks) {
        const Round round{.jobs = 16 * static_cast<Word>(ranks),
                          .cost = [](Range slice) { return slice.front / 256 % 2 == 0 ? Time(20us) : 0us; }};
        const Report report = simulate({.ranks = ranks, .ranks_per_node = 8, .slack = 1us}, {round})[0];
        EXPECT_TRUE(exactly_once(report, round.jobs));
        int64_t operations = 0;
        for (const RankReport& rank : report) operations += rank.remote_operations;
        return operations / ranks;
    };
    EXPECT_LT(remote_operations_per_rank(2048), 3 * remote_operations_per_rank(64));
}

std::vector<std::vector<Word>> assignment(int ranks, Word seed, Word timing) {
    const std::vector<Round> rounds{{.jobs = 60, .at_most = 2, .cost = [](Range) { return 1us; }},
                                    {.jobs = 0, .cost = instant},
                                    {.jobs = 1, .cost = instant},
                                    {.jobs = 40, .cost = instant, .hoarder = ranks - 1}};
    const std::vector<Report> reports = simulate(chaotic(ranks, 1, timing), rounds, seed, true);
    std::vector<std::vector<Word>> fronts(ranks);
    for (size_t number = 0; number < rounds.size(); ++number) {
        EXPECT_TRUE(exactly_once(reports[number], rounds[number].jobs));
        for (int rank = 0; rank < ranks; ++rank) {
            for (const Range slice : reports[number][rank].slices) fronts[rank].push_back(slice.front);
        }
    }
    return fronts;
}

TEST(Dlb, TakingTurnsDependsOnTheSeedAlone) {
    for (int ranks = 1; ranks <= 8; ++ranks) {
        const auto expected = assignment(ranks, 7, 0);
        for (Word timing = 1; timing < 10; ++timing) EXPECT_EQ(assignment(ranks, 7, timing), expected);
        EXPECT_EQ(assignment(ranks, 8, 0) == expected, ranks == 1);
    }
}

TEST(DlbNumbering, RoundRobinDealsJobsInTurn) {
    for (Word ranks = 1; ranks <= 9; ++ranks) {
        for (const Word jobs : {Word{0}, Word{1}, Word{8}, Word{27}, Word{100}}) {
            const Numbering numbering = Numbering::round_robin(jobs, ranks);
            for (Word rank = 0; rank < ranks; ++rank) {
                Range own = dlb::share_of(jobs, rank, ranks);
                for (Word job = rank; job < jobs; job += ranks) EXPECT_EQ(numbering.cut(own, 5).back, job + 1);
                EXPECT_TRUE(own.empty());
            }
        }
    }
    Range last{INT64_MAX - 1, INT64_MAX};  // INT64_MAX is a multiple of 7.
    EXPECT_EQ(Numbering::round_robin(INT64_MAX, 7).cut(last, 1).back, INT64_MAX);
}

TEST(DlbNumbering, ASliceStopsAtTheEndOfItsColour) {
    const Numbering numbering = Numbering::coloured({0, 3, 3, 10});
    Range all{0, 10};
    EXPECT_EQ(numbering.cut(all, 5).back, 3);
    EXPECT_EQ(numbering.cut(all, 5).back, 8);
    EXPECT_EQ(numbering.colour_of(0), std::pair(Word{1}, Word{0}));
    EXPECT_EQ(numbering.colour_of(9), std::pair(Word{3}, Word{6}));
    EXPECT_EQ(numbering.colour_of(10), std::nullopt);
}

}  // namespace
}  // namespace commtrail::simulator
