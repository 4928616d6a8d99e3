// What the table of functions tells the tools, and that all tools read it alike.
#include "output/mpi/function_kind.hpp"

#include <gtest/gtest.h>

#include "output/mpi/collective_rules.hpp"
#include "tests/unit/memory_trace.hpp"
#include "tools/analysis/totals/summary.hpp"
#include "tools/replay/plan/draft.hpp"

namespace commtrail {
namespace {

TEST(FunctionKind, ComesFromTheTable) {
    EXPECT_EQ(function_named("MPI_Issend_c").kind, FunctionKind::synchronous_send);
    EXPECT_EQ(function_named("MPI_Issend_c").role, Role::point_to_point);
    EXPECT_EQ(function_named("MPI_Initialized").kind, FunctionKind::other);
    EXPECT_EQ(function_named("MPI_File_set_view").kind, FunctionKind::file);
    EXPECT_EQ(function_named("MPI_File_set_view").role, Role::function);
    EXPECT_EQ(function_named("MPI_Unheard_of").kind, FunctionKind::other);
}

TEST(FunctionKind, OnlyTheOutermostSessionBoundsTheRun) {
    for (const bool has_world : {false, true}) {
        MemoryTrace trace(1);
        trace.call(0, has_world ? "MPI_Init" : "MPI_Session_init", 0, 100);
        trace.call(0, "MPI_Session_init", 200, 210);
        trace.call(0, "MPI_Session_finalize", 300, 310);
        trace.call(0, has_world ? "MPI_Finalize" : "MPI_Session_finalize", 900, 1000);
        const analysis::Run run = analysis::analyse(trace)->runs[LocationId{0}];
        EXPECT_EQ(run.begin.value, 100U);
        EXPECT_EQ(run.end.value, 900U);
        replay::Script script;
        replay::draft_script(trace, WorldRank{0}, script);
        EXPECT_EQ(script.start.value, 100U);
        EXPECT_EQ(script.finish.value, 900U);
    }
}

TEST(FunctionKind, AskingForTheStatusOfARequestIsAPoll) {
    MemoryTrace trace(1);
    trace.call(0, "MPI_Request_get_status", 10, 20);
    trace.call(0, "MPI_Request_get_status", 30, 40);
    const auto result = analysis::analyse(trace);
    EXPECT_EQ(analysis::call_sites(*result).at(0).fruitless_polls, 1U);  // The last one may have succeeded.
}

TEST(CollectiveRules, BothGroupsOfAnIntercommunicatorNameOneRoot) {
    CommSet set;
    const GroupId left = set.groups.add(Group(std::vector{WorldRank{0}, WorldRank{1}}));
    const CommId inter = set.comms.add({.group = left, .other = set.groups.add(Group(std::vector{WorldRank{2}}))});
    const auto bcast = [&](int caller, Rank root) {
        return CollectiveSignature{Operation::bcast, named_root(set, inter, WorldRank{caller}, root)};
    };
    EXPECT_TRUE(bcast(1, Rank::root_self).agrees_with(bcast(2, Rank{1})));
    EXPECT_TRUE(bcast(0, Rank::root_this_group).agrees_with(bcast(2, Rank{1})));
    EXPECT_FALSE(bcast(1, Rank::root_self).agrees_with(bcast(2, Rank{0})));
    EXPECT_FALSE(bcast(1, Rank::root_self).agrees_with({Operation::reduce, WorldRank{1}}));
}

}  // namespace
}  // namespace commtrail
