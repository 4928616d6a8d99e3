// What is kept of a run for the report's page.
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "tests/unit/memory_trace.hpp"
#include "tools/report/page_data/bars.hpp"
#include "tools/report/page_data/detail.hpp"

namespace commtrail::analysis {
namespace {

struct Item {
    Ticks begin;
    Ticks end;

    Ticks weight() const { return end - begin; }
};

TEST(Thinning, KeepsAllThatTouchesAWindowAndTheLongestOfTheRest) {
    constexpr size_t most = 1280;
    for (unsigned seed = 0; seed < 5; ++seed) {
        std::mt19937 random(seed);
        DetailWindows windows({0}, {999'999}, 10);
        Thinned<Item> kept(windows, most);
        // The first period is quiet, and needs no thinning.
        std::vector<Item> all{{{10}, {20}}, {{90'000}, {90'010}}, {{550'000}, {560'000}}};
        for (int i = 0; i < 20'000; ++i) {
            const uint64_t begin = 100'000 + random() % 899'000;
            all.push_back({{begin}, {begin + random() % 100}});
        }
        for (const Item& item : all) kept.offer(item);
        kept.thin();

        std::multiset<std::pair<Ticks, Ticks>> found;
        std::vector<size_t> counts(windows.periods());
        for (const Item& item : kept.items()) {
            found.emplace(item.begin, item.end);
            ++counts[windows.period_of(item.end)];
        }
        EXPECT_LE(found.size(), most);
        EXPECT_EQ(counts[0], 2);
        for (size_t period = 1; period < windows.periods(); ++period) {
            EXPECT_NEAR(static_cast<double>(counts[period]), most / 9.0, 12);
            for (const Item& item : all) {
                if (item.begin >= windows.end(period) || item.end < windows.begin(period)) continue;
                EXPECT_TRUE(found.contains({item.begin, item.end}));
            }
        }
        EXPECT_TRUE(found.contains({Ticks{550'000}, Ticks{560'000}}));
    }
}

TEST(Timeline, FollowsAWaitThroughOtherWaitsToItsOrigin) {
    MemoryTrace trace(3);
    for (size_t rank = 0; rank < 3; ++rank) trace.call(rank, "MPI_Init", 0, 10);
    trace.send(2, 1000, 1001, 1);
    trace.receive(1, 20, 1002, 2);
    trace.send(1, 1003, 1004, 0);
    trace.receive(0, 20, 1005, 1);
    const auto analysis = analyse(trace, {}, Drawing::yes);
    std::map<uint32_t, uint32_t> partners;
    for (const TimelineRecorder::Wait& wait : analysis->timeline->waits.items()) {
        partners[raw(wait.call.location)] = raw(wait.partner.location);
        EXPECT_EQ(wait.origin_kind, OriginKind::computation);
        EXPECT_EQ(std::tuple(raw(wait.origin.location), wait.origin.begin.value, wait.origin.end.value),
                  std::tuple(2U, uint64_t{10}, uint64_t{1000}));
    }
    EXPECT_EQ(partners, (std::map<uint32_t, uint32_t>{{0, 1}, {1, 2}}));
}

TEST(Timeline, KeepsBothCallsOfEachMessageAndTheLastCallsWhileItShrinks) {
    constexpr uint64_t rounds = 5000;
    MemoryTrace trace(2);
    for (uint64_t time = 0; time < 10 * rounds; time += 10) trace.send(1, time, time + 1, 0);
    for (uint64_t time = 95; time < 10 * rounds + 95; time += 10) trace.receive(0, time, time + 1, 1);
    const auto analysis = analyse(trace, {}, Drawing::yes);
    page::Bars bars(trace, *analysis->timeline, 6000);
    for (const size_t most : {6000, 3000}) {
        std::set<std::pair<LocationId, Ticks>> calls;
        for (const page::Bar& bar : bars.bars.items()) calls.emplace(bar.location, bar.begin);
        const auto& messages = analysis->timeline->messages.items();
        EXPECT_GT(messages.size(), most / 5);
        EXPECT_LT(messages.size(), most * 2 / 3);
        for (const TimelineRecorder::Arrow& arrow : messages) {
            EXPECT_TRUE(calls.contains({arrow.send.location, arrow.send.enter}));
            EXPECT_TRUE(calls.contains({arrow.receive.location, arrow.receive.enter}));
        }
        EXPECT_TRUE(calls.contains({LocationId{1}, Ticks{10 * rounds - 10}}));
        bars.shrink(0.5);
    }
    EXPECT_EQ(bars.calls_in_scope, 2 * rounds);
}

TEST(Timeline, ShrinksUntilItsPackFits) {
    std::mt19937 random(1);
    MemoryTrace trace(2);
    for (uint64_t time = 0; time < 10'000'000'000; time += 1'000'000) {
        trace.send(1, time + random() % 100'000, time + 100'000 + random() % 100'000, 0);
        trace.receive(0, time + 200'000 + random() % 100'000, time + 300'000 + random() % 100'000, 1);
    }
    const auto analysis = analyse(trace, {}, Drawing::yes);
    const size_t whole = page::detail_pack(trace, *analysis, {}, SIZE_MAX).size();
    EXPECT_TRUE(analysis->timeline->windows.are_whole());
    EXPECT_LE(page::detail_pack(trace, *analysis, {}, whole * 3 / 4).size(), whole * 3 / 4);
    EXPECT_GT(analysis->timeline->messages.items().size(), 1000);
}

}  // namespace
}  // namespace commtrail::analysis
