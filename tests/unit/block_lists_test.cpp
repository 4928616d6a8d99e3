#include "output/mpi/block_lists.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>

#include "output/merge/journal_trace.hpp"
#include "output/otf2/reader.hpp"
#include "output/otf2/writer.hpp"
#include "tests/unit/journal_maker.hpp"

namespace commtrail {
namespace {

using Numbers = std::vector<std::array<uint64_t, 4>>;

void add(Numbers& to, const event::BlockSizes& run) {
    to.push_back({raw(run.direction), static_cast<uint64_t>(run.first), run.ranks, run.bytes.value});
}

Numbers blocks_in(Trace& trace) {
    Numbers found;
    for_each_event(trace, LocationId{0}, [&](const Event& event) {
        if (const auto* run = std::get_if<event::BlockSizes>(&event.body)) add(found, *run);
    });
    return found;
}

/// Changes, adds, removes or moves a run, or leaves the list as it is.
void disturb(std::vector<event::BlockSizes>& runs, std::mt19937_64& random) {
    const auto any = [&] { return runs.begin() + static_cast<ptrdiff_t>(random() % runs.size()); };
    const uint64_t choice = random() % 8;
    if (runs.empty() || choice == 0) {
        const auto place = runs.empty() ? runs.end() : any();
        runs.insert(place, {static_cast<Direction>(random() % 2), static_cast<Rank>(random() % 40), 1, {random() % 9}});
    }
    if (choice == 1) any()->bytes.value += 1;
    if (choice == 2) any()->ranks += 1;
    if (choice == 3) std::iter_swap(any(), runs.begin());
    if (choice == 4) runs.erase(any());
}

RC_GTEST_PROP(BlockLists, ComeBackWholeFromAJournalAndFromItsArchive, (uint64_t seed)) {
    std::mt19937_64 random(seed);
    const TemporaryFolder folder;
    Numbers written;
    {
        JournalMaker maker(folder, 0, 1);
        std::array<std::vector<event::BlockSizes>, 4> lists;
        for (auto& runs : lists) {
            for (uint64_t left = random() % 20; left > 0; --left)
                runs.push_back({Direction::send, static_cast<Rank>(runs.size()), 1, {left}});
        }
        for (uint64_t time = 1; time < 100; ++time) {
            const uint32_t site = random() % lists.size();
            disturb(lists.at(site), random);
            maker.stream.enter(journal::CallSiteId{site}, {time});
            maker.stream.put(journal::record::Collective{{.operation = Operation::alltoallv, .comm = CommId{0}}});
            maker.stream.put_blocks(lists.at(site), journal::CallSiteId{site});
            const bool fails = random() % 10 == 0;
            if (fails) maker.stream.put(journal::record::Failed{});
            for (size_t i = 0; !fails && i < lists.at(site).size(); ++i) add(written, lists.at(site)[i]);
            maker.stream.leave({time});
        }
    }
    JournalTrace journal(folder, {});
    RC_ASSERT(blocks_in(journal) == written);
    const TemporaryFolder other;
    otf2::write_archive(journal, other.path() / "trace");
    RC_ASSERT(blocks_in(*otf2::open_archive(other.path() / "trace/traces.otf2")) == written);
}

TEST(BlockLists, AListThatRepeatsIsOneRecordUntilAnEpochEnds) {
    std::vector<event::BlockSizes> runs;
    runs.reserve(4096);
    for (int32_t peer = 0; peer < 4096; ++peer) runs.push_back({Direction::send, Rank{peer}, 1, {1 + runs.size()}});
    BlockListWriter writer;
    std::vector<size_t> records;
    for (const uint32_t epoch : {0, 0, 0, 0, 1, 1})
        writer.write(runs, 7, epoch, [&count = records.emplace_back()](const auto&) { ++count; });
    EXPECT_EQ(records, (std::vector<size_t>{4096, 4097, 1, 1, 4097, 1}));
}

TEST(BlockLists, ARepeatOfAListThatWasNotReadGivesNothing) {
    EXPECT_TRUE(BlockListReader().expand({.list = 200, .length = 5, .first = 1, .count = 3}).empty());
}

}  // namespace
}  // namespace commtrail
