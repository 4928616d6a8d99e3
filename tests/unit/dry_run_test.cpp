// The dry run against a plain simulation, and what `check` makes of it in long traces and after choices.
#include "tools/dry_run/dry_run.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "tests/unit/memory_trace.hpp"
#include "tools/dry_run/unsafe_order.hpp"

namespace commtrail::dry_run {
namespace {

using Waits = std::vector<std::vector<Wait<int>>>;

/// Whether all ranks get to their ends, if each in turn goes as far as it can.
bool can_finish(const Waits& waits) {
    std::vector<size_t> passed(waits.size());
    const auto is_reached = [&](const Start& start) {
        const auto rank = static_cast<size_t>(raw(start.rank));
        return passed[rank] == waits[rank].size() || waits[rank][passed[rank]].position >= start.position;
    };
    for (bool moved = true; std::exchange(moved, false);) {
        for (size_t rank = 0; rank < waits.size(); ++rank) {
            if (passed[rank] == waits[rank].size()) continue;
            const Wait<int>& wait = waits[rank][passed[rank]];
            if (wait.meeting != nullptr ? !std::ranges::all_of(wait.meeting->members, is_reached)
                                        : !is_reached(wait.partner))
                continue;
            ++passed[rank];
            moved = true;
        }
    }
    return std::ranges::equal(passed, waits, [](size_t count, const auto& own) { return count == own.size(); });
}

TEST(DryRun, FindsACycleExactlyIfTheRanksGetStuckHoweverItsWaitsArrive) {
    std::mt19937 random(1);
    int stuck = 0;
    for (int trial = 0; trial < 2000; ++trial) {
        const size_t ranks = 1 + random() % 4;
        Waits waits(ranks);
        std::deque<Meeting> meetings;
        for (uint64_t position = 2; position < 8; ++position) {
            Meeting* meeting = random() % 5 == 0 ? &meetings.emplace_back() : nullptr;
            for (size_t rank = 0; rank < ranks; ++rank) {
                if (meeting != nullptr) meeting->members.push_back({static_cast<WorldRank>(rank), position});
                const Start partner{static_cast<WorldRank>(random() % ranks), position + (random() % 8 == 0 ? 2 : 0)};
                waits[rank].push_back({position, partner, meeting, Suspect::other_wait});
            }
        }

        DryRun<int> run(ranks);
        Waits rest = waits;
        bool has_cycle = false;
        const auto is_done = [](const auto& lane) { return lane.reached() == last_position; };
        for (auto& lane : run.lanes) lane.known_until = 0;
        while (!std::all_of(run.lanes.begin(), run.lanes.end(), is_done)) {
            const size_t rank = random() % ranks;
            auto& lane = run.lanes[static_cast<WorldRank>(rank)];
            if (lane.waits.size() < waits[rank].size()) lane.waits.push_back(waits[rank][lane.waits.size()]);
            lane.known_until =
                lane.waits.size() < waits[rank].size() ? waits[rank][lane.waits.size()].position : last_position;
            run.run([&](auto cycle, const auto& culprit) {
                has_cycle = true;
                for (size_t i = 0; i < cycle.size(); ++i) {
                    const auto& next = cycle[(i + 1) % cycle.size()];
                    EXPECT_EQ(cycle[i].needed.rank, next.rank);
                    EXPECT_LT(next.wait->position, cycle[i].needed.position);
                }
                std::erase_if(rest[static_cast<size_t>(raw(culprit.rank))],
                              [&](const Wait<int>& wait) { return wait.position == culprit.wait->position; });
            });
        }
        ASSERT_EQ(has_cycle, !can_finish(waits));
        ASSERT_TRUE(can_finish(rest));
        stuck += has_cycle ? 1 : 0;
    }
    EXPECT_GT(stuck, 200);
    EXPECT_LT(stuck, 1800);
}

/// Gives UnsafeOrder blocking messages, each when its receive ends.
class Exchange {
public:
    /// The send is at `sent`, and the receive lasts from `posted` until a tick after both.
    void message(int from, uint64_t sent, int to, uint64_t posted, bool is_wildcard = false) {
        Message<Note> message{MemoryTrace::world, WorldRank{from}, WorldRank{to}, Tag{0}};
        message.sent = message.send_completed = {static_cast<LocationId>(from), {sent}, {{send_}, {sent}}};
        message.posted =
            message.received = {static_cast<LocationId>(to), {std::max(sent, posted) + 1}, {{receive_}, {posted}}};
        order_.matched(message, is_wildcard);
        order_.settled(message);
    }
    /// The same with a nonblocking receive, which is waited for at `waited`.
    void to_request(int from, uint64_t sent, int to, uint64_t posted, uint64_t waited, bool is_wildcard) {
        Message<Note> message{MemoryTrace::world, WorldRank{from}, WorldRank{to}, Tag{0}};
        message.sent = message.send_completed = {static_cast<LocationId>(from), {sent}, {{send_}, {sent}}};
        message.posted = {static_cast<LocationId>(to), {posted}, {{receive_}, {posted}}};
        message.received = {static_cast<LocationId>(to), {waited + 1}, {{receive_}, {waited}}};
        order_.matched(message, is_wildcard);
        order_.settled(message);
    }
    void ping_pong(uint64_t& time, int rounds) {
        for (; rounds > 0; --rounds, time += 10) {
            message(0, time, 1, time + 1);
            message(1, time + 4, 0, time + 5);
        }
    }
    int cycles() {
        order_.finish();
        return cycles_;
    }

private:
    struct Note : CallAtSite {
        Ticks begin{};
    };

    MemoryTrace trace_{4};
    RegionId send_ = trace_.enter("MPI_Send").region;
    RegionId receive_ = trace_.enter("MPI_Recv").region;
    FunctionKinds kinds_{trace_.defined};
    int cycles_ = 0;
    checking::UnsafeOrder order_{trace_.defined, kinds_, {true, false}, [this](const auto&) { ++cycles_; }};
};

TEST(UnsafeOrder, CountsEachCycleOnceInATraceOfManyWindows) {
    Exchange exchange;
    constexpr int rounds = 20'000;
    for (uint64_t time = 0; time < 10 * rounds; time += 10) {
        exchange.message(0, time, 1, time + 3);
        exchange.message(1, time + 1, 0, time + 4);
    }
    EXPECT_EQ(exchange.cycles(), rounds);
}

TEST(UnsafeOrder, FindsASendThatIsReceivedManyWindowsLater) {
    Exchange exchange;
    uint64_t time = 10;
    exchange.ping_pong(time, 10'000);
    exchange.message(0, 1, 1, time);
    EXPECT_EQ(exchange.cycles(), 1);
}

/// Rank 0 sends to rank 1 and then wakes rank 2, whose header and body reach rank 1 first. If rank 1 takes headers from
/// any rank, it would have served rank 0 first.
TEST(UnsafeOrder, AWildcardExcusesWhatFollowsFromItWhereverTheWindowEnds) {
    constexpr int rounds = 10'000;
    for (const bool is_wildcard : {true, false}) {
        Exchange exchange;
        uint64_t time = 0;
        for (int round = 0; round < rounds; ++round) {
            exchange.message(0, time + 2, 2, time + 1);
            exchange.message(2, time + 5, 1, time + 1, is_wildcard);
            exchange.message(2, time + 7, 1, time + 8);
            exchange.message(0, time + 1, 1, time + 11, is_wildcard);
            exchange.ping_pong(time += 20, round % 3);
        }
        EXPECT_EQ(exchange.cycles(), is_wildcard ? 0 : rounds);
    }
}

/// Rank 2 overtakes rank 0, whose send would otherwise have gone to the receive that rank 1 has posted first.
TEST(UnsafeOrder, AnOpenWildcardMightHaveTakenTheSend) {
    for (const bool is_wildcard : {true, false}) {
        Exchange exchange;
        exchange.message(0, 3, 2, 1);
        exchange.to_request(2, 5, 1, 1, 20, is_wildcard);
        exchange.message(2, 7, 1, 2);
        exchange.message(0, 2, 1, 10);
        EXPECT_EQ(exchange.cycles(), is_wildcard ? 0 : 1);
    }
}

}  // namespace
}  // namespace commtrail::dry_run
