// Printing, following and checking, on traces that are written by hand.
#include "tools/listing/listing.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <sstream>

#include "output/error.hpp"
#include "tests/unit/memory_trace.hpp"
#include "tools/listing/check/check.hpp"

namespace commtrail::listing {
namespace {

using namespace event;
using Lines = std::vector<std::string>;
constexpr CommId world = MemoryTrace::world;

class RunningTrace : public MemoryTrace {
public:
    RunningTrace(const MemoryTrace& recorded, bool is_live) : MemoryTrace(recorded), is_live_(is_live) {}
    bool is_live() const override { return is_live_; }

private:
    bool is_live_;
};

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

TEST(Print, KeepsNamesAsText) {
    MemoryTrace trace(1);
    trace.add(0, 0, Mark{trace.name("a\"\n\x1b[2J\xff")});
    EXPECT_EQ(printed({trace}), Lines{"0.000000 rank 0 mark a\"\\x0a\\x1b[2J\xff"});
    EXPECT_NE(printed({trace}, {.style = Style::json})
                  .at(1)
                  .find(R"("name":"a\"\n\u001b[2J)"
                        "\uFFFD\""),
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

MemoryTrace our_trace(int ranks) {
    MemoryTrace trace(ranks);
    trace.defined.creator = "commtrail";
    for (int rank = 0; rank < ranks; ++rank) trace.call(rank, "MPI_Init", 0, 1, {}, {CommCreate{world}});
    return trace;
}

void finalize(MemoryTrace& trace, size_t first_rank = 0) {
    for (size_t rank = first_rank; rank < trace.defined.processes.size(); ++rank)
        trace.call(rank, "MPI_Finalize", 9000, 9001);
}

Lines found(Trace& trace) {
    Lines lines;
    for (const Finding& finding : check_trace(trace).findings) {
        lines.push_back(fmt::format("{} x{}: {} {}", fault_name(finding.fault), finding.count,
                                    place_label(trace.definitions(), finding.first), finding.what));
    }
    return lines;
}

TEST(Check, NamesEachFaultOfMessagesOnce) {
    MemoryTrace trace = our_trace(3);
    trace.send(0, 10, 11, 1, "MPI_Send@a.c:1");
    trace.send(0, 12, 13, 1, "MPI_Send@a.c:1");
    trace.receive(0, 20, 21, 2, "MPI_Recv@a.c:2");
    trace.call(1, "MPI_Irecv@a.c:3", 30, 31, {ReceivePost{RequestId{1}, world, Rank::any, Tag{5}}});
    trace.receive(2, 40, 50, 1, "MPI_Recv@a.c:4");
    trace.send(1, 70, 71, 2, "MPI_Send@a.c:5");
    finalize(trace);
    EXPECT_EQ(found(trace), (Lines{"unmatched_send x2: rank 0 in MPI_Send at a.c:1 sends 8 B to rank 1 with tag 0 on "
                                   "MPI_COMM_WORLD, which is never received",
                                   "unmatched_receive x1: rank 0 in MPI_Recv at a.c:2 receives 8 B from rank 2 with "
                                   "tag 0 on MPI_COMM_WORLD, for which the trace has no send",
                                   "unfinished_request x1: rank 1 in MPI_Irecv at a.c:3 starts a receive from any rank "
                                   "with tag 5 on MPI_COMM_WORLD that is never completed",
                                   "early_arrival x1: rank 2 in MPI_Recv at a.c:4 receives a message 20 ns before it "
                                   "is sent by rank 1 in MPI_Send at a.c:5; their clocks disagree"}));
}

TEST(Check, BlamesTheMinorityOfACollectiveAndNotWhatFollows) {
    MemoryTrace trace = our_trace(3);
    for (int rank = 0; rank < 3; ++rank) {
        trace.collective(rank, "MPI_Bcast@a.c:1", 10, 11, Operation::bcast, Rank{rank == 0 ? 0 : 1});
        if (rank != 0) trace.collective(rank, "MPI_Barrier@a.c:2", 20, 21, Operation::barrier);
        trace.collective(rank, "MPI_Scan@a.c:3", 30, 31, Operation::scan);
    }
    finalize(trace);
    EXPECT_EQ(found(trace), (Lines{"collective_operation x1: rank 0 in MPI_Scan at a.c:3 meets another operation on "
                                   "MPI_COMM_WORLD: rank 1 in MPI_Barrier at a.c:2",
                                   "collective_root x1: rank 0 in MPI_Bcast at a.c:1 names rank 0 as the root on "
                                   "MPI_COMM_WORLD, but rank 1 in MPI_Bcast at a.c:1 names rank 1"}));
}

TEST(Check, FindsAnyOneWrongBlockOfAnAlltoallv) {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        const auto ranks = static_cast<int>(2 + random() % 6);
        std::vector<uint64_t> sizes(static_cast<size_t>(ranks) * ranks);
        for (uint64_t& size : sizes) size = 8 * (random() % 3);
        const auto from = static_cast<int>(random() % ranks);
        const auto to = static_cast<int>((from + 1 + random() % (ranks - 1)) % ranks);
        const uint64_t excess = round % 2 == 0 ? 0 : 8;
        MemoryTrace trace = our_trace(ranks);
        for (int rank = 0; rank < ranks; ++rank) {
            MemoryTrace::Bodies starts{CollectiveBegin{}};
            for (int peer = 0; peer < ranks; ++peer) {
                starts.emplace_back(Share{Direction::send, Rank{peer}, 1, {sizes[rank * ranks + peer]}});
                starts.emplace_back(Share{Direction::receive,
                                          Rank{peer},
                                          1,
                                          {sizes[peer * ranks + rank] + (rank == to && peer == from ? excess : 0)}});
            }
            trace.call(rank, "MPI_Alltoallv", 10, 11, starts,
                       {CollectiveEnd{.operation = Operation::alltoallv, .comm = world}});
        }
        finalize(trace);
        const uint64_t sent = sizes[from * ranks + to];
        const std::string wrong = fmt::format(
            "collective_size x1: rank {} in MPI_Alltoallv sends {} bytes on MPI_COMM_WORLD to rank {} in "
            "MPI_Alltoallv, which expects {}",
            from, sent, to, sent + excess);
        ASSERT_EQ(found(trace), excess == 0 ? Lines{} : Lines{wrong});
    }
}

TEST(Check, ComparesSizesInTheWayThatTheRecorderCountsThem) {
    const auto faults = [](const std::string& creator, Operation operation, Rank root,
                           std::vector<std::pair<uint64_t, uint64_t>> sizes) {
        MemoryTrace trace = our_trace(3);
        trace.defined.creator = creator;
        for (int rank = 0; rank < 3; ++rank) {
            trace.call(
                rank, "MPI_Some", 10, 11, {CollectiveBegin{}},
                {CollectiveEnd{operation, false, false, world, root, {sizes[rank].first}, {sizes[rank].second}}});
        }
        finalize(trace);
        return found(trace).size();
    };
    for (const char* creator : {"commtrail", "Score-P 8.4", "another"}) {
        EXPECT_EQ(faults(creator, Operation::allreduce, Rank::none, {{24, 24}, {24, 24}, {24, 24}}), 0);
        EXPECT_EQ(faults(creator, Operation::allreduce, Rank::none, {{24, 24}, {12, 12}, {24, 24}}), 1);
    }
    for (const char* creator : {"commtrail", "Score-P 8.4"}) {
        EXPECT_EQ(faults(creator, Operation::bcast, Rank{0}, {{24, 8}, {0, 8}, {0, 8}}), 0);
        EXPECT_EQ(faults(creator, Operation::bcast, Rank{0}, {{24, 8}, {0, 12}, {0, 4}}), 1);
        EXPECT_EQ(faults(creator, Operation::scan, Rank::none, {{24, 8}, {16, 16}, {8, 24}}), 0);
        EXPECT_EQ(faults(creator, Operation::scan, Rank::none, {{24, 8}, {16, 16}, {4, 12}}), 1);
    }
    EXPECT_EQ(faults("Score-P 8.4", Operation::reduce, Rank{0}, {{0, 16}, {8, 0}, {8, 0}}), 0) << "in place";
    EXPECT_EQ(faults("another", Operation::bcast, Rank{0}, {{8, 8}, {8, 8}, {8, 8}}), 0);
}

TEST(Check, BlamesAPauseAndNotWhatItHides) {
    MemoryTrace trace = our_trace(2);
    trace.add(0, 5, Recording{false});
    trace.add(0, 25, Recording{true});
    trace.receive(1, 10, 11, 0);
    trace.collective(1, "MPI_Barrier", 20, 21, Operation::barrier);
    for (int rank = 0; rank < 2; ++rank) trace.collective(rank, "MPI_Scan", 30, 31, Operation::scan);
    finalize(trace);
    EXPECT_EQ(found(trace), Lines{"gap x1: rank 0 pauses its recording after 5 ns"});
    EXPECT_EQ(check_trace(trace).notes, Lines{"Events that were not recorded leave 2 operations in doubt."});
}

TEST(Check, TellsWhatAKilledRankWaitedForButFindsNoFaultWhileItRuns) {
    MemoryTrace trace = our_trace(2);
    trace.call(0, "MPI_Comm_dup", 2, 3, {}, {CommCreate{trace.comm("copy", {0, 1})}});
    const Enter receive = trace.enter("MPI_Recv@a.c:9");
    trace.add(0, 10, receive);
    trace.add(0, 10, Awaited{.comm = world, .peer = Rank{1}, .tag = Tag::any});
    trace.add(0, 99, Leave{receive.region, true});
    finalize(trace, 1);
    EXPECT_EQ(
        found(trace),
        (Lines{"gap x1: rank 0 in MPI_Recv at a.c:9 makes its last recorded call, and does not finish MPI_Finalize",
               "unfinished_call x1: rank 0 in MPI_Recv at a.c:9 never returns; it waits for a message from rank 1 with "
               "any tag on MPI_COMM_WORLD"}));
    RunningTrace running(trace, true);
    EXPECT_EQ(found(running), Lines{});
}

}  // namespace
}  // namespace commtrail::listing
