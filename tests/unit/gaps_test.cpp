#include "output/model/gaps.hpp"

#include <gtest/gtest.h>

namespace commtrail::gap {
namespace {

void expect_kind(const std::string& what, bool end, bool start) {
    EXPECT_EQ(hides_the_end("ranks 0-3, 7: " + what), end) << what;
    EXPECT_EQ(may_hide_the_start("ranks 0-3, 7: " + what), start) << what;
}

TEST(Gaps, AreKnownByTheWordingOfReleasedArchives) {
    expect_kind("recording was cut short: the disk is full", true, false);
    expect_kind("no journal was found", true, false);
    expect_kind("a-1.live is missing, so the last calls may be lost", true, false);
    expect_kind("only the most recent events were kept (--max-size 1 MiB)", false, true);
    expect_kind("thread 0 lacks 1 of its 9 blocks", false, true);
    expect_kind("stopped without finishing MPI_Finalize", false, false);
}

TEST(Gaps, KeepTheirKindWhateverAPathInThemSays) {
    expect_kind(cut_short("cannot write /it lacks most recent events/thread 1 blocks"), true, false);
    expect_kind("4 B of cut short, no journal.events-0 are damaged", false, false);
    expect_kind(live_file_is("a lacks b.live", "damaged"), true, false);
    expect_kind(no_journal(), true, false);
    expect_kind(only_recent_events(1 << 20), false, true);
    expect_kind(missing_blocks(2, 1, 9), false, true);
}

}  // namespace
}  // namespace commtrail::gap
