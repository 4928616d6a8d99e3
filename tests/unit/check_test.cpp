// The results of a check, on traces that are written by hand.
#include "tools/check/check.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "output/model/arguments.hpp"
#include "tests/unit/memory_trace.hpp"

namespace commtrail::checking {
namespace {

using namespace event;
using Lines = std::vector<std::string>;
constexpr CommId world = MemoryTrace::world;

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
                                    occurrence_label(trace.definitions(), finding.first), finding.what));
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
                starts.emplace_back(BlockSizes{Direction::send, Rank{peer}, 1, {sizes[rank * ranks + peer]}});
                starts.emplace_back(
                    BlockSizes{Direction::receive,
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

TEST(Check, AccusesNobodyOfWhatAFullDiskHides) {
    MemoryTrace trace = our_trace(2);
    trace.defined.gaps.push_back({GapKind::cut_short, {WorldRank{1}}, "The disk of rank 1 is full."});
    trace.call(1, "MPI_Irecv", 2, 3, {ReceivePost{RequestId{1}, world, Rank{0}, Tag{0}}});
    const Enter receive = trace.enter("MPI_Recv");
    trace.add(1, 4, receive);
    trace.add(1, 5, Leave{receive.region, true});
    trace.send(0, 10, 11, 1);
    trace.receive(0, 12, 13, 1);
    trace.collective(0, "MPI_Barrier", 20, 21, Operation::barrier);
    trace.call(0, "MPI_Finalize", 30, 31);
    EXPECT_EQ(found(trace), Lines{"gap x1:  The disk of rank 1 is full."});
}

/// Random signatures against a comparison of all their elements.
TEST(Check, ComparesTypeSignaturesAsFarAsTheMessageGoes) {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        MemoryTrace trace = our_trace(2);
        std::array<std::vector<bool>, 2> is_float;
        std::array<NameId, 2> names{};
        for (size_t side = 0; side < 2; ++side) {
            std::string text;
            for (size_t run = 0, runs = 1 + random() % 4; run < runs; ++run) {
                const size_t length = 1 + random() % 2;
                is_float.at(side).insert(is_float.at(side).end(), length, run % 2 == 1);
                text += fmt::format("{}{} B of {}", run > 0 ? ", " : "", 4 * length,
                                    run % 2 == 1 ? "MPI_FLOAT" : "MPI_INT");
            }
            names.at(side) = trace.name(text);
        }
        const size_t elements = random() % 20;
        bool differ = false;
        for (size_t i = 0; i < elements; ++i)
            differ |= is_float[0][i % is_float[0].size()] != is_float[1][i % is_float[1].size()];
        trace.call(0, "MPI_Send", 10, 11,
                   {Argument{ArgumentKind::send_type, names[0]}, Send{world, Rank{1}, Tag{0}, {}, {4 * elements}}});
        trace.call(1, "MPI_Recv", 10, 11, {Argument{ArgumentKind::receive_type, names[1]}},
                   {Receive{world, Rank{0}, Tag{0}, {4 * elements}}});
        finalize(trace);
        ASSERT_EQ(found(trace).size(), differ ? 1 : 0) << round;
    }
}

TEST(Check, KnowsNoTypeOfASiteThatStandsForTwoCallsOrWhoseTypeWasDropped) {
    const auto faults = [](const std::vector<std::pair<int64_t, std::string>>& types_by_site) {
        MemoryTrace trace = our_trace(2);
        MemoryTrace::Bodies starts;
        for (const auto& [site, type] : types_by_site)
            starts.emplace_back(Argument{ArgumentKind::send_type, trace.name(type), 0, site});
        starts.emplace_back(Send{world, Rank{1}, Tag{0}, {}, {8}});
        trace.call(0, "MPI_Send@a.c:1", 10, 11, starts);
        trace.call(1, "MPI_Recv", 10, 11, {Argument{ArgumentKind::receive_type, trace.name("MPI_INT")}},
                   {Receive{world, Rank{0}, Tag{0}, {8}}});
        finalize(trace);
        return found(trace).size();
    };
    EXPECT_EQ(faults({{1, "MPI_INT"}, {1, "MPI_FLOAT"}}), 1);
    EXPECT_EQ(faults({{1, "MPI_INT"}, {2, "MPI_FLOAT"}}), 0);
    EXPECT_EQ(faults({}), 0);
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

TEST(Check, LetsPersistentCollectivesStartInAnyOrder) {
    MemoryTrace trace = our_trace(2);
    const std::vector<CollectiveEnd> ends{
        {Operation::barrier, false, false, world, Rank::none, {}, {}, RequestId{1}},
        {Operation::bcast, false, false, world, Rank{0}, {}, {}, RequestId{2}},
        {Operation::bcast, false, false, world, Rank{1}, {}, {}, RequestId{3}},
        {Operation::allreduce, false, false, world, Rank::none, {8}, {8}, RequestId{4}},
        {Operation::allreduce, false, false, world, Rank::none, {16}, {16}, RequestId{5}}};
    MemoryTrace::Bodies starts;
    for (const CollectiveEnd& end : ends) starts.emplace_back(CollectiveBegin{end.request});
    for (const int rank : {0, 1}) {
        trace.call(rank, "MPI_Startall", 10, 11, starts);
        trace.call(rank, "MPI_Waitall", 20, 21, {}, {ends.begin(), ends.end()});
        std::reverse(starts.begin(), starts.end());
    }
    finalize(trace);
    EXPECT_EQ(found(trace), Lines{});
    EXPECT_EQ(check_trace(trace).collectives, ends.size());
}

TEST(Check, LetsTheThreadsOfARankReceiveInAnyOrder) {
    MemoryTrace trace(2, 2);
    trace.receive(2, 10, 30, 0);
    trace.call(3, "MPI_Irecv", 15, 16, {ReceivePost{RequestId{1}}});
    trace.send(0, 20, 21, 1);
    trace.send(0, 40, 41, 1);
    trace.call(3, "MPI_Wait", 45, 50, {}, {Receive{world, Rank{0}, Tag{0}, {8}, RequestId{1}}});
    EXPECT_EQ(found(trace), Lines{});
}

TEST(Check, DoubtsAMessageThatAWildcardOfIsendrecvMayHaveTaken) {
    for (const std::string function : {"MPI_Isendrecv", "MPI_Irecv"}) {
        MemoryTrace trace = our_trace(2);
        trace.send(0, 10, 11, 1);
        trace.call(1, function, 10, 11, {ReceivePost{RequestId{1}}});
        trace.call(1, "MPI_Wait", 20, 21, {}, {RequestCancelled{RequestId{1}}});
        finalize(trace);
        EXPECT_EQ(found(trace).size(), function == "MPI_Irecv" ? 1 : 0);
    }
}

TEST(Check, ComparesTheSizesOfThoseWhoCameOnACommunicatorInNoOrder) {
    constexpr int ranks = 64;
    std::vector<int> members(ranks);
    std::iota(members.begin(), members.end(), 0);
    std::shuffle(members.begin(), members.end(), std::mt19937(1));
    for (const uint64_t excess : {0, 4}) {
        MemoryTrace trace = our_trace(ranks);
        const CommId comm = trace.comm("mixed", members);
        const Enter gather = trace.enter("MPI_Gather");
        for (int occurrence = 1; occurrence < ranks; ++occurrence) {
            const Bytes sent{8 + (occurrence == 9 ? excess : 0)};
            const Bytes received{occurrence == 5 ? 8U * ranks : 0U};
            trace.add(members[occurrence], 10, gather);
            trace.add(members[occurrence], 10,
                      Awaited{Awaited::Kind::collective,
                              Operation::gather,
                              false,
                              false,
                              comm,
                              Rank{5},
                              Tag::none,
                              {},
                              sent,
                              received});
            trace.add(members[occurrence], 99, Leave{gather.region, true});
        }
        const std::string wrong = fmt::format(
            "collective_size x1: rank {} in MPI_Gather sends 12 bytes on mixed to rank {} in MPI_Gather, which expects "
            "8",
            members[9], members[5]);
        Lines sizes = found(trace);
        std::erase_if(sizes, [](const std::string& line) { return !line.starts_with("collective_size"); });
        EXPECT_EQ(sizes, excess == 0 ? Lines{} : Lines{wrong});
    }
}

}  // namespace
}  // namespace commtrail::checking
