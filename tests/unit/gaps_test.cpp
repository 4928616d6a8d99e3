#include "output/model/gaps.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace commtrail {
namespace {

void expect_kind(const std::string& text, GapKind kind) {
    const std::string sentence = "ranks 0-1,7: " + text;
    EXPECT_EQ(gap_of_version_1(sentence, 8), (Gap{kind, {WorldRank{0}, WorldRank{1}, WorldRank{7}}, sentence})) << text;
}

TEST(Gaps, OfVersion1AreKnownByTheirWords) {
    expect_kind("recording was cut short: cannot write /thread 1 blocks", GapKind::cut_short);
    expect_kind("recording was paused with MPI_Pcontrol", GapKind::paused);
    expect_kind("no journal was found", GapKind::no_journal);
    expect_kind("a-1.live is missing, so the last calls may be lost", GapKind::last_calls_lost);
    expect_kind("only the most recent events were kept (--max-size 1 MiB)", GapKind::only_recent_events);
    expect_kind("thread 0 lacks 1 of its 9 blocks", GapKind::missing_blocks);
    expect_kind("stopped without finishing MPI_Finalize", GapKind::unfinished);
    expect_kind("not unpacked (--ranks)", GapKind::left_out);
    expect_kind("4 B of cut short, no journal.events-0 are damaged", GapKind::damaged);
}

TEST(Gaps, HaveNoRanksThatTheTraceLacks) {
    Gap gap;
    read_kind_and_ranks("paused -5-0,0,2-2000000000", 3, gap);
    EXPECT_EQ(gap, (Gap{GapKind::paused, {WorldRank{0}, WorldRank{2}}}));
}

RC_GTEST_PROP(Gaps, KeepTheirKindAndRanksAsText, (const std::set<uint8_t>& some, bool many_more)) {
    Gap gap{static_cast<GapKind>(*rc::gen::inRange(0, raw(GapKind::left_out) + 1))};
    for (const uint8_t rank : some) gap.ranks.push_back(WorldRank{rank});
    for (int32_t rank = 256; many_more && rank < 5000; rank += 2) gap.ranks.push_back(WorldRank{rank});
    Gap read;
    for (const std::string& text : kind_and_ranks_texts(gap)) read_kind_and_ranks(text, 5000, read);
    RC_ASSERT(read == gap);
}

}  // namespace
}  // namespace commtrail
