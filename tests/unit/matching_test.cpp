#include "output/matching/matching.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "output/base/error.hpp"
#include "output/stream/ordered.hpp"
#include "tests/unit/memory_trace.hpp"

namespace commtrail {
namespace {

constexpr CommId world = MemoryTrace::world;
using Pairs = std::multiset<std::pair<uint64_t, uint64_t>>;
using Times = std::vector<uint64_t>;

/// Names each event by its time.
struct Outcome : MessageSink<int>, CollectiveSink<int> {
    Pairs pairs, completions, probes;
    Times alone, withdrawn, open;
    std::vector<std::set<uint64_t>> groups;
    size_t before_the_end = 0;

    explicit Outcome(Trace& trace) {
        MessageMatcher<int> messages(trace, *this, common_start(trace));
        CollectiveMatcher<int> collectives(trace.definitions(), *this, common_start(trace));
        OrderedEvents(trace).for_each(
            [&](LocationId at, const Event& event) {
                messages.add(at, event, 0);
                collectives.add(at, event, 0);
                before_the_end = pairs.size() + alone.size() + groups.size();
            },
            [&](LocationId at) {
                messages.ended(at);
                collectives.ended(at);
            });
        messages.finish();
        collectives.finish();
    }

    static uint64_t start(const Message<int>& m) { return (m.sent.happened() ? m.sent : m.posted).time.value; }
    void matched(const Message<int>& m) override { pairs.emplace(m.sent.time.value, m.posted.time.value); }
    void settled(const Message<int>& m) override { completions.emplace(start(m), m.send_completed.time.value); }
    void unmatched(const Message<int>& m) override { alone.push_back(start(m)); }
    void cancelled(const Message<int>& m) override { withdrawn.push_back(start(m)); }
    void unfinished(const Message<int>& m) override { open.push_back(start(m)); }
    void unfinished_collective(const Moment<int>& began) override { open.push_back(began.time.value); }
    void probed(const Moment<int>& probe, const Moment<int>& sent) override {
        probes.emplace(sent.time.value, probe.time.value);
    }
    void grouped(const Collective<int>& collective) override {
        groups.emplace_back();
        for (const auto& member : collective.members) groups.back().insert(member.began.time.value);
    }
};

event::Send send_to(int rank, int tag = 0, uint64_t request = 0) {
    return {world, Rank{rank}, Tag{tag}, SendMode::standard, Bytes{8}, RequestId{request}};
}
event::Receive receive_from(int rank, int tag = 0, uint64_t request = 0) {
    return {world, Rank{rank}, Tag{tag}, Bytes{8}, RequestId{request}};
}

TEST(OrderedEvents, MergesLikeAStableSort) {
    std::mt19937 random(1);
    for (const int ranks : {0, 1, 2, 3, 37, 4096}) {
        MemoryTrace trace(ranks);
        std::vector<std::tuple<uint64_t, uint32_t, int64_t>> expected, merged;
        for (int rank = 0; rank < ranks; ++rank) {
            uint64_t time = 0;
            for (int left = static_cast<int>(random() % (100'000 / ranks)); left > 0; --left) {
                trace.add(rank, time += random() % 3, event::Value{NameId::none, -left});
                expected.emplace_back(time, rank, -left);
            }
        }
        std::sort(expected.begin(), expected.end());
        std::set<LocationId> ended;
        OrderedEvents(trace).for_each(
            [&](LocationId at, const Event& event) {
                EXPECT_FALSE(ended.contains(at));
                merged.emplace_back(event.time.value, raw(at), std::get<event::Value>(event.body).value);
            },
            [&](LocationId at) { EXPECT_TRUE(ended.insert(at).second); });
        EXPECT_EQ(merged, expected);
        EXPECT_EQ(ended.size(), ranks);
    }
}

TEST(OrderedEvents, TakesChosenLocationsAndStops) {
    MemoryTrace trace(2);
    for (uint64_t time = 0; time < 400'000; ++time) trace.add(time % 2, time, event::Mark{});
    OrderedEvents events(trace, {LocationId{1}});
    Times seen;
    events.for_each([&](LocationId, const Event& event) {
        seen.push_back(event.time.value);
        if (seen.size() == 3) events.stop();
    });
    EXPECT_EQ(seen, (Times{1, 3, 5}));
}

TEST(OrderedEvents, PassesOnAReadersError) {
    struct Damaged : MemoryTrace {
        using MemoryTrace::MemoryTrace;
        std::unique_ptr<EventReader> events(LocationId) override { throw Error("damaged"); }
    } trace(1);
    EXPECT_THROW(OrderedEvents(trace).for_each([](LocationId, const Event&) {}), Error);
}

TEST(Matching, FollowsPostingWhateverTheCompletionOrderThreadAndClock) {
    for (unsigned seed = 0; seed < 200; ++seed) {
        std::mt19937 random(seed);
        MemoryTrace trace(2, 2);
        const uint64_t count = 1 + random() % (seed % 2 == 0 ? 30 : 300);
        uint64_t sender_time = random() % 200;
        std::vector<int> tags(count);
        std::map<int, std::deque<uint64_t>> sent;
        for (int& tag : tags) {
            tag = static_cast<int>(random() % (3 + seed % 5 * 10));
            trace.add(random() % 2, ++sender_time, send_to(1, tag));
            sent[tag].push_back(sender_time);
        }
        std::shuffle(tags.begin(), tags.end(), random);
        Pairs expected;
        Times open;
        for (uint64_t posted = 0, time = 100; posted < count || !open.empty(); ++time) {
            if (posted < count && (open.empty() || random() % (2 + seed % 3) != 0)) {
                const int tag = tags[posted++];
                expected.emplace(sent[tag].front(), time);
                sent[tag].pop_front();
                if (random() % 3 == 0) {
                    trace.add(2 + random() % 2, time, receive_from(0, tag));
                } else {
                    trace.add(2 + random() % 2, time, event::ReceivePost{RequestId{posted}});
                    open.push_back(posted);
                }
            } else {
                std::swap(open[random() % open.size()], open.back());
                trace.add(2 + random() % 2, time, receive_from(0, tags[open.back() - 1], open.back()));
                open.pop_back();
            }
        }
        const Outcome outcome(trace);
        ASSERT_EQ(outcome.pairs, expected) << "seed " << seed;
        ASSERT_EQ(outcome.alone, Times{});
    }
}

TEST(Matching, CancelledRequestsTakeNoMessage) {
    MemoryTrace trace(2);
    trace.add(0, 1, send_to(1, 0, 1));
    trace.add(0, 2, event::RequestCancelled{RequestId{1}});
    trace.add(0, 3, send_to(1, 0, 1));
    trace.add(1, 4, event::ReceivePost{RequestId{1}});
    trace.add(1, 5, event::Probe{world, Rank{0}, Tag{0}});
    trace.add(1, 6, receive_from(0));
    trace.add(1, 7, event::RequestCancelled{RequestId{1}});
    trace.add(0, 8, event::SendComplete{RequestId{1}});
    trace.add(0, 9, send_to(1, 0, 1));
    trace.add(0, 10, event::RequestCancelled{RequestId{1}});
    const Outcome outcome(trace);
    EXPECT_EQ(outcome.pairs, (Pairs{{3, 6}}));
    EXPECT_EQ(outcome.probes, (Pairs{{3, 5}}));
    EXPECT_EQ(outcome.completions, (Pairs{{3, 8}}));
    EXPECT_EQ(outcome.withdrawn, (Times{1, 4, 9}));
    EXPECT_EQ(outcome.alone, Times{});
}

TEST(Matching, ReportsLeftovers) {
    MemoryTrace trace(2);
    trace.add(0, 1, send_to(1, 5, 1));
    trace.add(1, 2, event::ReceivePost{RequestId{1}});
    trace.add(1, 3, receive_from(0, 6));
    trace.add(0, 4, send_to(7));
    trace.add(0, 5, event::CollectiveBegin{RequestId{2}});
    Outcome outcome(trace);
    std::sort(outcome.alone.begin(), outcome.alone.end());
    std::sort(outcome.open.begin(), outcome.open.end());
    EXPECT_EQ(outcome.alone, (Times{1, 3, 4}));
    EXPECT_EQ(outcome.open, (Times{1, 2, 5}));
}

TEST(Matching, NeitherAnOpenReceiveNorALostRankHoldsTheRestBack) {
    constexpr uint64_t rounds = 70'000;
    MemoryTrace trace(3);
    trace.add(1, 0, event::ReceivePost{RequestId{1}});
    for (uint64_t time = 1; time <= rounds; ++time) {
        trace.add(0, time, send_to(1));
        trace.add(0, time, send_to(2));
        trace.add(1, time, receive_from(0));
        for (const int rank : {0, 1}) trace.add(rank, time, event::CollectiveEnd{.comm = world});
    }
    const Outcome outcome(trace);
    EXPECT_EQ(outcome.pairs.size(), rounds);
    EXPECT_EQ(outcome.groups.size(), rounds);
    EXPECT_GT(outcome.before_the_end, 3 * rounds - 100);
}

TEST(Matching, ALongOpenReceiveKeepsItsMessage) {
    constexpr uint64_t rounds = 20'000;
    // Its message is sent before the others, or after those with another tag.
    for (const uint64_t other_tags : {uint64_t{0}, rounds / 2}) {
        MemoryTrace trace(2);
        trace.add(1, 0, event::ReceivePost{RequestId{1}});
        Pairs expected{{10 * other_tags + 1, 0}};
        for (uint64_t round = 0; round < rounds; ++round) {
            if (round == other_tags) trace.add(0, 10 * round + 1, send_to(1));
            trace.add(0, 10 * round + 2, send_to(1, round < other_tags));
            trace.add(1, 10 * round + 3, receive_from(0, round < other_tags));
            expected.emplace(10 * round + 2, 10 * round + 3);
        }
        trace.add(0, 10 * rounds, event::Mark{});
        trace.add(1, 10 * rounds, receive_from(0, 0, 1));
        const Outcome outcome(trace);
        EXPECT_TRUE(outcome.pairs == expected);
        EXPECT_EQ(outcome.alone, Times{});
    }
}

TEST(Matching, GroupsCollectivesInTheOrderTheyBegan) {
    MemoryTrace trace(2);
    for (const uint64_t rank : {0, 1}) {
        trace.add(rank, 10 + rank, event::CollectiveBegin{RequestId{1}});
        trace.add(rank, 20 + rank, event::CollectiveBegin{RequestId{2}});
        trace.collective(rank, "MPI_Barrier", 30 + rank, 40, Operation::barrier);
        trace.add(rank, 50, event::CollectiveEnd{.comm = world, .request = RequestId{1 + rank}});
        trace.add(rank, 60, event::CollectiveEnd{.comm = world, .request = RequestId{2 - rank}});
    }
    trace.collective(0, "MPI_Barrier", 70, 80, Operation::barrier);
    EXPECT_EQ(Outcome(trace).groups, (std::vector<std::set<uint64_t>>{{30, 31}, {10, 11}, {20, 21}, {70}}));
}

TEST(Matching, FindsItsStepWhereRanksHaveLostTheirOldestEvents) {
    constexpr uint64_t rounds = 10;
    for (uint64_t first = 0; first < 3 * rounds - 6; ++first) {
        for (const int cut_rank : {0, 1}) {
            MemoryTrace trace(2);
            trace.defined.gaps = {{GapKind::only_recent_events, {WorldRank{0}}}};
            for (uint64_t call = 0; call < 3 * rounds; ++call) {
                const uint64_t time = 100 * (call / 3 + 1);
                for (const int rank : {0, 1}) {
                    if (rank == cut_rank && call < first) continue;
                    if (call % 3 == 0)
                        rank == 0 ? trace.send(0, time, time + 1, 1) : trace.receive(1, time, time + 20, 0);
                    if (call % 3 == 1)
                        trace.collective(rank, "MPI_Barrier", time + 30 + rank, time + 40 + 30 * rank,
                                         Operation::barrier);
                    if (call % 3 == 2) trace.call(rank, "MPI_Wtime", time + 50 + 30 * rank, time + 90);
                }
            }
            const Outcome outcome(trace);
            for (const auto& [sent, received] : outcome.pairs) EXPECT_EQ(sent / 100, received / 100) << first;
            for (const auto& group : outcome.groups) EXPECT_EQ(*group.begin() / 100, *group.rbegin() / 100) << first;
            EXPECT_GE(outcome.pairs.size(), rounds - first / 3 - 1);
            EXPECT_EQ(outcome.groups.back().size(), 2);
        }
    }
}

}  // namespace
}  // namespace commtrail
