#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "commset/commset.hpp"

namespace commtrail {
namespace {

RC_GTEST_PROP(Group, KeepsAnyOrderOfMembers, ()) {
    std::vector<WorldRank> members;
    for (const int rank : *rc::gen::unique<std::vector<int>>(rc::gen::inRange(0, 300))) {
        members.push_back(WorldRank{rank});
    }
    const Group group(members);
    RC_ASSERT(group.members() == members);
    for (int rank = 0; rank < group.size(); ++rank) {
        RC_ASSERT(group.member(Rank{rank}) == members[static_cast<size_t>(rank)]);
        RC_ASSERT(group.rank_of(group.member(Rank{rank})) == Rank{rank});
    }
    RC_ASSERT(group.rank_of(WorldRank{300}) == Rank::none);
    RC_ASSERT(group.member(Rank{group.size()}) == WorldRank::none);
}

TEST(Group, StoresAColumnAsOneRun) {
    std::vector<WorldRank> column;
    for (int rank = 7; rank < 100'000; rank += 316) column.push_back(WorldRank{rank});
    EXPECT_EQ(Group(column).runs().size(), 1U);
    EXPECT_EQ(Group(Group::world(1).members()), Group::world(1));
    EXPECT_EQ(Group(Group::world(9).members()), Group::world(9));
}

TEST(Uuid, ChildrenDependOnParentAndFactsAlone) {
    const Uuid run = Uuid::random();
    EXPECT_EQ(run.child({1, 2}), run.child({1, 2}));
    const std::set<Uuid> distinct{run, run.child({1, 2}), run.child({2, 1}), run.child({1}), Uuid::random().child({1})};
    EXPECT_EQ(distinct.size(), 5U);
}

RC_GTEST_PROP(Uuid, ReadsBackItsText, (uint64_t high, uint64_t low)) {
    const Uuid uuid{high, low};
    RC_ASSERT(Uuid::parse(uuid.text()) == uuid);
    RC_ASSERT(!Uuid::parse("x" + uuid.text().substr(1)));
}

TEST(CommSet, PeersOfAnIntercommunicatorAreInTheRemoteGroup) {
    CommSet set;
    const GroupId left = set.groups.add(Group::world(2));
    const GroupId right = set.groups.add(Group(std::vector{WorldRank{3}, WorldRank{2}}));
    const CommId inter = set.comms.add({.group = left, .other = right});
    EXPECT_EQ(set.world_rank(inter, WorldRank{1}, Rank{0}), WorldRank{3});
    EXPECT_EQ(set.world_rank(inter, WorldRank{2}, Rank{1}), WorldRank{1});
}

}  // namespace
}  // namespace commtrail
