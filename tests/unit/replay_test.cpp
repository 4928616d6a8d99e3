// The parts of the replayer that need no MPI.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "output/base/error.hpp"
#include "tests/unit/memory_trace.hpp"
#include "tools/replay/plan/blocks.hpp"
#include "tools/replay/plan/draft.hpp"
#include "tools/replay/plan/turns.hpp"
#include "tools/replay/play/pattern.hpp"
#include "tools/replay/results/measurements.hpp"

namespace commtrail::replay {
namespace {

TEST(ReplaySpool, BehavesLikeAVector) {
    std::mt19937_64 random(1);
    Spool<uint64_t> spool;
    std::vector<uint64_t> model;
    while (model.size() < 30'000) {
        spool.append(model.emplace_back(random()));
        const uint64_t index = random() % model.size();
        if (random() % 8 == 0) spool.update(index, [&](uint64_t& record) { record = ++model[index]; });
        if (random() % 64 == 0) {
            ASSERT_EQ(spool.visit(index), model[index]);
        }
    }
    for (uint64_t index = 0; index < model.size(); index += 3) {
        spool.update(index, [&](uint64_t& record) { record += model[index]++ == record ? 1 : 0; });
    }
    Spool<uint64_t>::Reader reader(spool);
    for (uint64_t index = 0; index < model.size(); ++index) ASSERT_EQ(reader[index], model[index]);
}

TEST(ReplayPattern, FindsEveryFlippedByteAndAnyOtherMessage) {
    const Identity identity{CommId{1}, WorldRank{2}, WorldRank{3}, Tag{4}, 5};
    for (size_t size = 0; size < 40; ++size) {
        std::vector<std::byte> message(size);
        fill_pattern(identity, message);
        EXPECT_EQ(find_fault(identity, message), std::nullopt);
        for (size_t at = 0; at < size; ++at) {
            message[at] ^= std::byte{1};
            EXPECT_EQ(find_fault(identity, message), "is corrupted at byte " + std::to_string(at));
            message[at] ^= std::byte{1};
        }
    }
    std::vector<Identity> others(5, identity);
    others[0].comm = {};
    others[1].from = {};
    others[2].to = {};
    others[3].tag = {};
    others[4].serial = 0;
    for (const Identity& other : others) {
        std::vector<std::byte> message(16);
        fill_pattern(other, message);
        EXPECT_EQ(find_fault(identity, message), "was misdelivered: it holds another message's data");
    }
}

TEST(ReplayHistogram, PercentilesAreWithinTwoPercent) {
    std::mt19937_64 random(2);
    Histogram histogram;
    std::vector<uint64_t> times(1000);
    for (uint64_t& time : times) histogram.add(time = random() >> random() % 64);
    std::sort(times.begin(), times.end());
    for (size_t count = 125; count <= times.size(); count += 125) {
        const auto exact = static_cast<double>(times[count - 1]);
        EXPECT_NEAR(histogram.percentile(static_cast<double>(count) / 1000), exact, exact * 0.016);
    }
}

TEST(ReplayBlocks, InfersInPlaceFromAnotherToolsTotals) {
    const Membership root{Rank{1}, 4, 4};
    const auto block = [&](Operation operation, uint64_t sent, uint64_t received) {
        const Block found =
            block_of({.operation = operation, .root = Rank{1}, .sent = {sent}, .received = {received}}, root);
        return std::pair(found.bytes.value, found.in_place);
    };
    using Expected = std::pair<uint64_t, bool>;
    EXPECT_EQ(block(Operation::gather, 10, 40), Expected(10, false));
    EXPECT_EQ(block(Operation::gather, 0, 30), Expected(10, true));
    EXPECT_EQ(block(Operation::scatter, 30, 0), Expected(10, true));
    EXPECT_EQ(block(Operation::allreduce, 30, 30), Expected(10, true));
    EXPECT_EQ(block(Operation::scan, 30, 20), Expected(10, false));
    EXPECT_EQ(block(Operation::scan, 20, 10), Expected(10, true));
}

TEST(ReplayBlocks, BothEndsEstimateTheSameBlock) {
    std::mt19937_64 random(3);
    constexpr size_t ranks = 5;
    std::vector<Totals> totals(ranks);
    for (Totals& from : totals) {
        for (Totals& to : totals) {
            const Bytes bytes{random() % 100'000};
            from.sent += bytes;
            to.received += bytes;
        }
    }
    const auto block_sizes = [&](size_t rank) {
        return estimate_block_sizes(Operation::alltoallv, static_cast<Rank>(rank), Rank::none, totals);
    };
    for (size_t from = 0; from < ranks; ++from) {
        uint64_t sent = 0;
        for (size_t to = 0; to < ranks; ++to) {
            EXPECT_EQ(block_sizes(from)[2 * to].bytes, block_sizes(to)[2 * from + 1].bytes);
            sent += block_sizes(from)[2 * to].bytes.value;
        }
        EXPECT_LT(totals[from].sent.value - sent, ranks);
    }
}

TEST(ReplayTurns, OnlyOverlappingCallsOfOtherThreadsRace) {
    Script script;
    Turns turns(script);
    const auto send = [&](uint16_t thread, uint64_t begin, uint64_t end, int32_t tag) {
        Step step;
        step.action = Action::send;
        std::tie(step.thread, step.begin.value, step.end.value, step.tag) = std::tuple(thread, begin, end, Tag{tag});
        script.steps.append(step);
        turns.add(step, script.steps.size() - 1);
    };
    for (const int32_t tag : {1, 1, 2, 2}) send(0, 10, 20, tag);
    send(1, 11, 12, 1);
    send(1, 13, 30, 1);
    send(2, 20, 21, 2);
    send(0, 25, 26, 1);
    send(0, 30, 31, 1);
    std::string marks;
    for (uint64_t index = 0; index < script.steps.size(); ++index)
        marks += script.steps.visit(index).in_turn ? 'x' : '-';
    EXPECT_EQ(marks, "xx--xx-x-");
}

TEST(ReplayDraft, BindsAWildcardThatCompletesLongAfter) {
    MemoryTrace trace(2);
    trace.call(0, "MPI_Irecv", 0, 1, {event::ReceivePost{RequestId{1}, MemoryTrace::world, Rank::any, Tag::any}});
    for (uint64_t time = 2; time < 40'000; time += 2) trace.send(0, time, time + 1, 1);
    trace.call(0, "MPI_Wait", 50'000, 50'001, {},
               {event::Receive{MemoryTrace::world, Rank{1}, Tag{7}, {96}, RequestId{1}}});
    Script script;
    draft_script(trace, WorldRank{0}, script);
    const Step first = script.steps.visit(0);
    EXPECT_EQ(std::tuple(first.action, first.peer, first.tag, first.bytes.value),
              std::tuple(Action::receive, Rank{1}, Tag{7}, 96));
    EXPECT_EQ(script.steps.visit(script.steps.size() - 1).slot, first.slot);
}

TEST(ReplayDraft, CutsACallThatCompletesItsOwnRequestsInTwo) {
    MemoryTrace trace(2);
    trace.call(
        0, "MPI_Sendrecv", 10, 20,
        {event::ReceivePost{RequestId{1}},
         event::Send{MemoryTrace::world, Rank{1}, Tag{7}, SendMode::standard, {8}, RequestId{2}}},
        {event::SendComplete{RequestId{2}}, event::Receive{MemoryTrace::world, Rank{1}, Tag{7}, {8}, RequestId{1}}});
    Script script;
    draft_script(trace, WorldRank{0}, script);
    using Steps = std::vector<std::pair<Action, bool>>;
    Steps steps;
    for (uint64_t index = 0; index < script.steps.size(); ++index) {
        const Step& step = script.steps.visit(index);
        steps.emplace_back(step.action, bool{step.last});
    }
    using enum Action;
    EXPECT_EQ(steps, (Steps{{receive, false}, {send, true}, {complete, false}, {complete, true}}));
}

TEST(ReplayDraft, RefusesARankOutsideTheCommunicator) {
    MemoryTrace trace(2);
    trace.send(0, 1, 2, 2);
    Script script;
    EXPECT_THROW(draft_script(trace, WorldRank{0}, script), Error);
}

}  // namespace
}  // namespace commtrail::replay
