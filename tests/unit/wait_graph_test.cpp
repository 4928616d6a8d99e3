// Who waits for whom: the graph by itself, and on rings of ranks.
#include "tools/status/wait_graph.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>

#include "tests/unit/journal_maker.hpp"
#include "tools/status/status.hpp"

namespace commtrail {
namespace {

RC_GTEST_PROP(WaitGraph, AgreesWithTryingUntilNothingChanges, (uint64_t seed)) {
    std::mt19937_64 random(seed);
    const auto size = static_cast<uint32_t>(1 + random() % 9);
    WaitGraph graph;
    std::vector<std::pair<bool, std::vector<uint32_t>>> nodes(size);
    for (auto& [needs_all, awaited] : nodes)
        graph.add((needs_all = random() % 3 != 0) ? WaitGraph::Needs::all : WaitGraph::Needs::any);
    for (uint64_t edges = random() % (2 * size); edges > 0; --edges) {
        const auto from = static_cast<uint32_t>(random() % size);
        graph.wait(from, nodes[from].second.emplace_back(random() % size));
    }
    std::vector<bool> stuck(size, true);
    for (uint32_t turn = 0; turn < size * size; ++turn) {
        const auto& [needs_all, awaited] = nodes[turn % size];
        const auto is_stuck = [&](uint32_t node) -> bool { return stuck[node]; };
        stuck[turn % size] = needs_all ? std::any_of(awaited.begin(), awaited.end(), is_stuck)
                                       : std::all_of(awaited.begin(), awaited.end(), is_stuck);
    }
    const WaitGraph::Solution solution = graph.solve();
    RC_ASSERT(solution.stuck == stuck);
    for (size_t i = 0; i < solution.cycle.size(); ++i) {
        const std::vector<uint32_t>& awaited = nodes[solution.cycle[i]].second;
        RC_ASSERT(std::count(awaited.begin(), awaited.end(), solution.cycle[(i + 1) % solution.cycle.size()]) > 0);
    }
}

/// Each rank is killed in a receive from the next. With `sends`, the last has sent to the one before.
Status status_of_ring(int32_t ranks, bool sends) {
    const TemporaryFolder folder;
    for (int32_t rank = 0; rank < ranks; ++rank) {
        JournalMaker maker(folder, rank, ranks);
        if (sends && rank == ranks - 1) {
            maker.stream.enter(JournalMaker::send, {1});
            maker.stream.put(event::Send{CommId{0}, Rank{rank - 1}, Tag{3}});
            maker.stream.leave({2});
        }
        maker.stream.enter(JournalMaker::receive, {3});
        maker.stream.put(journal::record::Expect{CommId{0}, Rank{(rank + 1) % ranks}, Tag{3}});
    }
    return read_status(folder);
}

TEST(Status, AMessageOnItsWayIsNoDeadlock) { EXPECT_EQ(status_of_ring(2, true).deadlock, std::vector<int32_t>()); }

TEST(Status, ManyRanksInOneStateShareALine) {
    const std::string text = status_text(status_of_ring(100, false));
    EXPECT_EQ(text.substr(0, text.find(" for ")),
              "  ranks 0-99: in MPI_Recv (peer rank+1, tag 3, on comm 0) at main (solver.c:9)");
    EXPECT_EQ(text.substr(text.find('\n') + 1, 59), "DEADLOCK: ranks 0-99 can never proceed. The cycle: 0 -> 1 -");
}

}  // namespace
}  // namespace commtrail
