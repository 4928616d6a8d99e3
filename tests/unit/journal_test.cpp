#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fstream>
#include <random>

#include "output/base/error.hpp"
#include "output/merge/journal_trace.hpp"
#include "output/merge/merge.hpp"
#include "tests/unit/journal_maker.hpp"

namespace commtrail {
namespace {

using journal::Cursor;
using journal::encoded;

RC_GTEST_PROP(Codec, ReadsBackWhatItWroteAndRefusesAnyPart,
              (int64_t number, double real, const std::string& text, const std::vector<uint32_t>& list)) {
    const auto value = std::tuple(number, real, text, list, Rank::root_this_group, CommId::none, Ticks{~uint64_t{0}});
    const std::string bytes = encoded(value);
    using Value = std::remove_const_t<decltype(value)>;
    RC_ASSERT(encoded(Cursor(bytes).take<Value>()) == bytes);
    RC_ASSERT(std::get<0>(Cursor(bytes).take<Value>()) == number);
    const std::string part = bytes.substr(0, *rc::gen::inRange<size_t>(0, bytes.size()));
    RC_ASSERT_THROWS_AS(Cursor(part).take<Value>(), journal::Malformed);
}

/// What a message, a poll or a call is, for comparing: its kind, its time and its numbers.
using Fact = std::array<uint64_t, 5>;

std::vector<Fact> facts_of(const TraceFolder& folder) {
    JournalTrace trace(folder, {});
    std::vector<Fact> facts;
    for_each_event(trace, LocationId{0}, [&](const Event& event) {
        const uint64_t time = event.time.value;
        if (const auto* enter = std::get_if<event::Enter>(&event.body))
            facts.push_back({0, time, raw(enter->region), enter->polls, enter->busy.value});
        if (const auto* leave = std::get_if<event::Leave>(&event.body))
            facts.push_back({1, time, raw(leave->region), leave->unfinished});
        if (const auto* send = std::get_if<event::Send>(&event.body)) {
            facts.push_back({2, time, static_cast<uint64_t>(send->tag), send->bytes.value, raw(send->request)});
        }
        if (const auto* end = std::get_if<event::SendComplete>(&event.body))
            facts.push_back({3, time, raw(end->request)});
    });
    return facts;
}

/// Sends of any size that may fail, their completions, and runs of polls, at any distance in time.
std::vector<Fact> write_calls(JournalMaker maker, uint64_t seed, int calls) {
    journal::Stream& stream = maker.stream;
    std::mt19937_64 random(seed);
    const auto any_size = [&](unsigned bits) { return random() >> (64 - 1 - random() % bits); };
    std::vector<Fact> facts;
    std::vector<RequestId> open;
    for (uint64_t now = 1; calls-- > 0;) {
        const auto later = [&] { return Ticks{now += any_size(36)}; };
        if (const uint64_t polls = random() % 40; polls < 4 && polls > 0) {
            facts.push_back({0, later().value, 2, polls, 3 * polls});
            for (uint64_t i = 0; i < polls; ++i) {
                stream.begin_poll(JournalMaker::test, {now += i});
                stream.count_fruitless_poll({now += 3}, {});
            }
            facts.push_back({1, now, 2});
        }
        stream.enter(JournalMaker::send, later());
        facts.push_back({0, now});
        const event::Send send{CommId{0}, Rank{1},        static_cast<Tag>(any_size(31)),
                               {},        {any_size(64)}, stream.new_request()};
        stream.put(send);
        if (random() % 10 == 0) {
            stream.put(journal::record::Failed{});
        } else {
            facts.push_back(
                {2, now, static_cast<uint64_t>(send.tag), send.bytes.value, raw(open.emplace_back(send.request))});
        }
        if (open.empty() || random() % 2 == 0) {
            stream.leave(later());
        } else {
            std::swap(open[random() % open.size()], open.back());
            stream.set_time(later());
            stream.put(event::SendComplete{open.back()});
            stream.put(journal::record::LeaveNow{});
            facts.push_back({3, now, raw(open.back())});
            open.pop_back();
        }
        facts.push_back({1, now});
    }
    return facts;
}

RC_GTEST_PROP(Journal, GivesBackEveryCallWhereverItsProcessIsKilled, (uint64_t seed)) {
    const TemporaryFolder folder;
    // A budget makes blocks small.
    const std::vector<Fact> written =
        write_calls(JournalMaker(folder, 0, 2, 1 << 20), seed, *rc::gen::inRange(0, 3000));
    RC_ASSERT(facts_of(folder) == written);
}

RC_GTEST_PROP(Journal, DamageToSpilledBlocksIsNamedAndCostsOnlyThem, (uint64_t seed)) {
    const TemporaryFolder folder;
    const std::vector<Fact> written = write_calls(JournalMaker(folder, 0, 2, 1 << 20), seed, 2000);
    {
        const std::filesystem::path path = folder.journals() / "rank-0.events-0";
        std::fstream file(path);
        // From byte 8 on: a greater version in the first header is a newer format, and is refused.
        const auto place = static_cast<std::streamoff>(8 + std::mt19937_64(seed)() % (file_size(path) - 8));
        const int byte = file.seekg(place).get();
        file.seekp(place).put(static_cast<char>(~byte));
    }
    const std::vector<Fact> read = facts_of(folder);
    RC_ASSERT(read.size() < written.size() && read.size() > written.size() * 3 / 4);
    RC_ASSERT(read.back() == written.back());
    RC_ASSERT(JournalTrace(folder, {}).definitions().gaps.size() >= 3U);  // With the kill, and the absent rank.
}

TEST(Journal, AClockThatStepsBackNeverShowsInTheEvents) {
    const TemporaryFolder folder;
    {
        JournalMaker maker(folder, 0, 1);
        for (const uint64_t time : {500, 400, 900}) {
            maker.stream.enter(JournalMaker::send, {time});
            maker.stream.leave({time + 10});
        }
    }
    EXPECT_EQ(facts_of(folder), (std::vector<Fact>{{0, 500}, {1, 510}, {0, 510}, {1, 510}, {0, 900}, {1, 910}}));
}

TEST(Journal, ADefinitionMayBeLargerThanABlock) {
    const TemporaryFolder folder;
    const std::string name(3 * journal::section_size, 'x');
    JournalMaker(folder, 0, 1).writer.define(journal::Defines::name, NameId{1}, name);
    EXPECT_EQ(JournalTrace(folder, {}).definitions().name(NameId{1}), name);
}

TEST(Merge, JoinsJobsThatEachKnowOnlyTheirOwnMembers) {
    const auto view = [](const std::vector<WorldRank>& members) {
        Definitions local;
        local.comms.add({Uuid{1, 2}, local.groups.add(Group(members))});
        return local;
    };
    constexpr WorldRank none = WorldRank::none;
    Definitions merged;
    Merger merger(merged);
    merger.add(view({none, WorldRank{1}, none, WorldRank{0}}));
    merger.add(view({WorldRank{0}, none, none, none}), WorldRank{2});
    EXPECT_EQ(merger.join_jobs(WorldRank{3}), WorldRank{4});
    ASSERT_EQ(merged.comms.size(), 1U);
    EXPECT_EQ(merged.members(CommId{0}, {}), (std::vector{WorldRank{2}, WorldRank{1}, WorldRank{3}, WorldRank{0}}));
}

}  // namespace
}  // namespace commtrail
