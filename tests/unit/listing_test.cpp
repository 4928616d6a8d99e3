// Printing and following, on traces that are written by hand.
#include "tools/print/listing.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "output/base/error.hpp"
#include "output/model/arguments.hpp"
#include "tests/unit/memory_trace.hpp"

namespace commtrail::listing {
namespace {

using namespace event;
using Lines = std::vector<std::string>;
constexpr CommId world = MemoryTrace::world;

/// Each opening gives the next of `states`, and the job has ended with the last.
Lines printed(const std::vector<MemoryTrace>& states, ListingRequest request = {}) {
    size_t opened = 0;
    const auto open = [&](const ReadOptions&) {
        ++opened;
        return std::make_unique<RunningTrace>(states.at(opened - 1), opened < states.size());
    };
    request.pause = {};
    std::string text(1 << 16, '\0');
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fmemopen(text.data(), text.size(), "w"), std::fclose);
    Output out(stream.get(), "memory");
    list_calls(open, request, out);
    Lines lines;
    std::istringstream input(text.substr(0, text.find('\0')));
    for (std::string line; std::getline(input, line);) lines.push_back(line);
    return lines;
}

MemoryTrace solver_trace() {
    MemoryTrace trace(3);
    const CommId solvers = trace.comm("solvers", {2, 0});
    trace.defined.tag_names[Tag{7}] = trace.name("Solution");
    trace.call(2, "MPI_Irecv@solver.c:80", 1000, 1500, {ReceivePost{RequestId{1}}});
    trace.call(2, "MPI_Wait@solver.c:88", 2000, 3'000'000, {},
               {Receive{solvers, Rank{1}, Tag{7}, {4096}, RequestId{1}}});
    trace.call(0, "MPI_Send@solver.c:71", 1'234'000, 1'236'500, {Send{solvers, Rank{0}, Tag{7}, {}, {4096}}});
    trace.collective(1, "MPI_Barrier", 5000, 5850, Operation::barrier);
    return trace;
}

TEST(Print, GivesALinePerCallInTheOrderInWhichTheyBegan) {
    EXPECT_EQ(printed({solver_trace()}),
              (Lines{"0.000001 rank 2 Irecv from 0 tag Solution(7) on solvers request 1 (500 ns at solver.c:80)",
                     "0.000002 rank 2 Wait from 0 tag Solution(7) 4 KiB on solvers request 1 (3.0 ms at solver.c:88)",
                     "0.000005 rank 1 Barrier on MPI_COMM_WORLD (850 ns)",
                     "0.001234 rank 0 Send to 2 tag Solution(7) 4 KiB on solvers (2.5 us at solver.c:71)"}));
}

TEST(Print, Filters) {
    const Lines all = printed({solver_trace()});
    const auto only = [](const FilterWords& words) { return printed({solver_trace()}, {.filter = words}); };
    EXPECT_EQ(only({{"mpi_send,I*"}, {}, {}}), (Lines{all[0], all[3]}));
    EXPECT_EQ(only({{}, {"Solution"}, {}}), (Lines{all[0], all[1], all[3]}));
    EXPECT_EQ(only({{}, {"8"}, {}}), Lines{});
    EXPECT_EQ(only({{}, {}, {"world"}}), Lines{all[2]});
    EXPECT_EQ(only({{"Wait"}, {"7"}, {"solvers"}}), Lines{all[1]});
    EXPECT_EQ(printed({solver_trace()}, {.span = {{"0-1"}, {}, {}}}), (Lines{all[2], all[3]}));
    EXPECT_EQ(printed({solver_trace()}, {.span = {{}, 0.0001, 0.001}}), Lines{all[1]});
    EXPECT_THROW(only({{"Sned"}, {}, {}}), Error);
    EXPECT_THROW(printed({solver_trace()}, {.span = {{"3"}, {}, {}}}), Error);
    for (const char* list : {"", "1-", "-1", "2-1", "1,,2", "one", "99999999999"})
        EXPECT_THROW(Span({list}, {}, {}), Error) << list;
}

TEST(Print, TellsHowManyRanksThereAre) {
    try {
        Span({"1"}, {}, {}).locations(MemoryTrace(1));
        ADD_FAILURE() << "rank 1 was found";
    } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "the trace has no rank 1: it has 1 rank");
    }
}

TEST(Print, PutsTheCallsOfACallbackAfterTheCallThatMadeThem) {
    MemoryTrace trace(2);
    const Enter outer = trace.enter("MPI_Comm_free");
    trace.add(0, 1000, outer);
    trace.send(0, 2000, 2100, 1);
    trace.add(0, 4000, CommDestroy{trace.comm("rows", {0, 1})});
    trace.add(0, 4000, Leave{outer.region});
    trace.receive(1, 1000, 3000, 0);
    EXPECT_EQ(printed({trace}), (Lines{"0.000001 rank 0 Comm_free frees rows (3.0 us)",
                                       "0.000001 rank 1 Recv from 0 tag 0 8 B on MPI_COMM_WORLD (2.0 us)",
                                       "0.000002 rank 0 Send to 1 tag 0 8 B on MPI_COMM_WORLD (100 ns)"}));
}

TEST(Print, GivesTotalsALineThatFiltersFind) {
    MemoryTrace trace(2);
    const Enter rank = trace.enter("MPI_Comm_rank@a.c:3");
    const Enter send = trace.enter("MPI_Send@a.c:4");
    trace.add(0, 1000, Dropped{{900}, {800}});
    trace.add(0, 1000, CallTotals{send.region, send.site, RegionId::none, true, 7, {700}, {200}});
    trace.add(0, 1000, Total{Measure::sent, 56});
    trace.add(0, 1000, PeerTotals{world, Rank{1}, false, 7, {56}});
    trace.add(0, 1000, SizeTotals{7, {56}});
    trace.add(0, 2000, CallTotals{rank.region, rank.site, RegionId::none, false, 50, {850}, {20}});
    const Lines all{"0.000001 rank 0 earlier events were dropped, and their totals follow",
                    "0.000001 rank 0 Send counted 7 times, dropped (700 ns at a.c:4)",
                    "0.000001 rank 0 dropped messages to 1 count 7 total 56 B",
                    "0.000002 rank 0 Comm_rank counted 50 times (850 ns at a.c:3)"};
    EXPECT_EQ(printed({trace}), all);
    EXPECT_EQ(printed({trace}, {.filter = {{"Comm_rank"}, {}, {}}}), Lines{all[3]});
}

TEST(Print, FollowsPastTotalsThatAreStillGrowing) {
    MemoryTrace early(2);
    const Enter rank = early.enter("MPI_Comm_rank");
    early.call(0, "MPI_Init", 0, 100);
    MemoryTrace late = early;
    early.add(0, 100, CallTotals{rank.region, rank.site, RegionId::none, false, 2, {20}, {10}});
    late.send(0, 1000, 1100, 1);
    late.add(0, 2000, CallTotals{rank.region, rank.site, RegionId::none, false, 5, {50}, {10}});
    EXPECT_EQ(printed({early, late}, {.follow = true}), printed({late}));
}

TEST(Print, ShowsOnlyTheArgumentsThatAreWrong) {
    MemoryTrace trace(2);
    const Argument invalid{ArgumentKind::invalid, trace.name("count = {0}"), -5};
    trace.call(0, "MPI_Send", 0, 100, {Argument{ArgumentKind::send_type, trace.name("MPI_INT")}, invalid});
    const std::string text = argument_text(trace.defined, invalid);
    EXPECT_NE(text.find("count = -5"), std::string::npos);
    EXPECT_EQ(printed({trace}), Lines{"0.000000 rank 0 Send " + text + " (100 ns)"});
}

TEST(Print, KeepsNamesAsText) {
    MemoryTrace trace(1);
    trace.add(0, 0, Mark{trace.name("a\"\n\x1b[2J\xff")});
    EXPECT_EQ(printed({trace}), Lines{"0.000000 rank 0 mark a\"\\x0a\\x1b[2J\\xff"});
    EXPECT_NE(printed({trace}, {.style = Style::json}).at(1).find(R"("name":"a\"\n\u001b[2J\ufffd")"),
              std::string::npos);
}

TEST(Print, FollowsARunningJobWithEachLineOnce) {
    // Ranks 0 and 1 as they stand at `now`, with many calls that begin at one time.
    const auto state_at = [](uint64_t now) {
        MemoryTrace trace(2);
        if (now % 2 == 0) trace.enter("MPI_Changes_the_ids");
        for (int rank = 0; rank < 2; ++rank) {
            std::mt19937 random(rank);
            const Enter step = trace.enter("step");
            trace.add(rank, 0, step);
            uint64_t begin = 0;
            for (int call = 0; call < 60 && begin <= now; ++call) {
                const uint64_t end = begin + 1000 * (random() % 3);
                const Enter receive = trace.enter("MPI_Recv");
                trace.add(rank, begin, receive);
                if (end <= now) trace.add(rank, end, Receive{world, Rank{0}, Tag{call}});
                trace.add(rank, std::min(end, now), Leave{receive.region, end > now});
                begin = end;
            }
            trace.add(rank, std::min(begin, now), Leave{step.region, begin > now});
        }
        return trace;
    };
    std::vector<MemoryTrace> states;
    for (uint64_t now = 0; now < 130'000; now += 3333) states.push_back(state_at(now));
    Lines followed = printed(states, {.follow = true});
    Lines whole = printed({states.back()});
    ASSERT_EQ(whole.size(), 124);
    std::sort(followed.begin(), followed.end());
    std::sort(whole.begin(), whole.end());
    EXPECT_EQ(followed, whole);
}

TEST(Print, FollowsAcrossACorrectionOfTheClockAndHoldsBackPollsThatMayGoOn) {
    const auto state = [](uint64_t shift, uint64_t polls, bool has_ended) {
        MemoryTrace trace(1);
        trace.call(0, "MPI_Init", 1000, 2000);
        trace.call(0, "MPI_Wtime", 3000 + shift, 3010 + shift);
        Enter poll = trace.enter("MPI_Iprobe");
        poll.polls = polls;
        trace.add(0, 4000 + shift, poll);
        trace.add(0, 4000 + polls, Leave{poll.region});
        if (has_ended) trace.call(0, "MPI_Finalize", 9000, 9010);
        return trace;
    };
    EXPECT_EQ(printed({state(0, 10, false), state(0, 20, false), state(5, 30, true)}, {.follow = true}),
              (Lines{"0.000001 rank 0 Init (1.0 us)", "0.000003 rank 0 Wtime (10 ns)",
                     "0.000004 rank 0 Iprobe finds nothing 30 times (0 ns)", "0.000009 rank 0 Finalize (10 ns)"}));
}

}  // namespace
}  // namespace commtrail::listing
