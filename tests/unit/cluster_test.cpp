#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>

#include "output/base/error.hpp"
#include "output/convert/archive_writing.hpp"
#include "output/convert/recovery.hpp"
#include "output/convert/unpacking.hpp"
#include "output/journal/columns.hpp"
#include "output/team/collectors.hpp"
#include "tests/unit/synthetic_job.hpp"
#include "tests/unit/temporary_folder.hpp"

namespace commtrail {
namespace {

namespace fs = std::filesystem;

/// Ranks as threads. Sends never block, so what waits here is what a rank could be flooded with.
struct Network {
    struct Member : Team {
        Member(Network& network, int number) : network(network), number(number) {}
        int rank() const override { return number; }
        int size() const override { return network.ranks; }
        void send(int to, std::string_view message) override {
            const std::lock_guard lock(network.mutex);
            network.queues[{number, to}].emplace_back(message);
            network.most_waiting = std::max(network.most_waiting, network.waiting += message.size());
            network.changed.notify_all();
        }
        std::string receive(int from) override {
            std::unique_lock lock(network.mutex);
            std::deque<std::string>& queue = network.queues[{from, number}];
            network.changed.wait(lock, [&] { return !queue.empty(); });
            std::string message = std::move(queue.front());
            queue.pop_front();
            network.waiting -= message.size();
            return message;
        }

        Network& network;
        int number;
    };

    void run(const std::function<void(Team&)>& work) {
        std::vector<std::jthread> threads(static_cast<size_t>(ranks));
        int rank = 0;
        for (std::jthread& thread : threads) {
            thread = std::jthread([&, number = rank++] {
                Member member(*this, number);
                work(member);
            });
        }
    }

    int ranks;
    std::mutex mutex{};
    std::condition_variable changed{};
    std::map<std::pair<int, int>, std::deque<std::string>> queues{};
    size_t waiting = 0;
    size_t most_waiting = 0;
};

std::string contents_of(const fs::path& path) {
    std::string bytes;
    Blob::of_file(path).read(0, UINT64_MAX, bytes);
    return bytes;
}

RC_GTEST_PROP(Columns, GiveBackAnyBytes, (const std::string& bytes)) {
    std::string frames;
    std::string buffer;
    journal::Columns columns;
    columns.compress(bytes, frames);
    RC_ASSERT(std::string(columns.decompress(frames, bytes.size(), buffer).value()) == bytes);
    frames.resize(*rc::gen::inRange<size_t>(0, frames.size()));
    RC_ASSERT(!columns.decompress(frames, bytes.size(), buffer).has_value());
}

RC_GTEST_PROP(Blob, JoinsItsParts, (const std::vector<std::string>& texts, uint8_t offset, uint8_t length)) {
    std::vector<Blob> parts;
    std::string whole;
    for (const std::string& text : texts) {
        parts.push_back(Blob::of_bytes(text));
        whole += text;
    }
    std::string buffer;
    const std::string expected = whole.substr(std::min<size_t>(offset, whole.size()), length);
    RC_ASSERT(std::string(Blob::joined(parts).read(offset, length, buffer)) == expected);
}

TEST(HoldingSink, KeepsWhatOutgrowsMemory) {
    HoldingSink sink(fs::temp_directory_path(), 0);
    std::string whole;
    for (char letter = 'a'; letter <= 'j'; ++letter) {
        sink.write(std::string(999'999, letter));
        whole.append(999'999, letter);
    }
    std::string buffer;
    EXPECT_TRUE(sink.blob().read(1, UINT64_MAX, buffer) == whole.substr(1));
}

RC_GTEST_PROP(Collectors, ServeEachRankOnce, ()) {
    std::vector<Uuid> nodes{Uuid{}};
    std::vector<bool> may_collect{true};
    for (const uint64_t node : *rc::gen::container<std::vector<uint64_t>>(rc::gen::inRange<uint64_t>(0, 7))) {
        nodes.push_back({node, 0});
        may_collect.push_back(node != 3);
    }
    const size_t wanted = *rc::gen::inRange<size_t>(0, 20);
    const std::vector<CollectorAssignment> assignments = assign_collectors(nodes, may_collect, wanted);
    std::set<Uuid> served_nodes;
    size_t collectors = 0;
    size_t served = 0;
    for (size_t rank = 0; rank < assignments.size(); ++rank) {
        if (assignments[rank].collector != static_cast<int>(rank)) continue;
        RC_ASSERT(static_cast<bool>(may_collect[rank]));
        for (const int sender : assignments[rank].senders)
            RC_ASSERT(assignments[sender].collector == assignments[rank].collector);
        served_nodes.insert(nodes[rank]);
        served += 1 + assignments[rank].senders.size();
        ++collectors;
    }
    std::set<Uuid> able_nodes(nodes.begin(), nodes.end());
    able_nodes.erase({3, 0});
    const auto able = static_cast<size_t>(std::count(may_collect.begin(), may_collect.end(), true));
    RC_ASSERT(assignments[0].collector == 0 && served == nodes.size());
    RC_ASSERT(collectors == (wanted == 0 ? able_nodes.size() : std::min(wanted, able)));
    RC_ASSERT(served_nodes.size() == std::min(collectors, able_nodes.size()));
}

TEST(Collectors, AreTheOnlyRanksAskedAboutTheFolder) {
    std::vector<int> asked(13);
    std::vector<int> collectors(13);
    Network{13}.run([&](Team& team) {
        const auto reaches = [&] {
            ++asked[team.rank()];
            return team.rank() / 3 != 3;
        };
        collectors[team.rank()] =
            choose_collectors(team, {static_cast<uint64_t>(team.rank() / 3), 1}, 2, reaches).collector;
    });
    EXPECT_EQ(asked, (std::vector{0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0}));
    EXPECT_EQ(collectors, (std::vector{0, 0, 0, 0, 0, 0, 6, 6, 6, 0, 6, 0, 6}));
}

struct LimitedSink : BlobSink {
    void write(std::string_view piece) override {
        if ((bytes += piece).size() > limit) throw Error("the disk is full");
    }

    std::string bytes;
    size_t limit = SIZE_MAX;
};

/// All ranks deliver to the first. Returns how many have heard of a failure.
int deliver_all(Network& network, LimitedSink& sink) {
    std::atomic<int> failures = 0;
    sink.piece_size = 4096;
    network.run([&](Team& team) {
        const Blob blobs[] = {{}, Blob::of_bytes(std::string(team.rank() * size_t{5000}, 'x'))};
        TeamError team_error(team);
        deliver(team, choose_collectors(team, {}, 0, {}), blobs, &sink, team_error);
        if (!team_error.agree() && team_error.error() == "the disk is full") ++failures;
    });
    return failures;
}

TEST(Collectors, HaveOnePieceUnderWayHoweverManySend) {
    Network network{20};
    LimitedSink sink;
    EXPECT_EQ(deliver_all(network, sink), 0);
    EXPECT_EQ(sink.bytes.size(), 190 * 5000);
    EXPECT_LT(network.most_waiting, 4096 + 20 * 16);
}

TEST(Collectors, TellAllSendersOfAFailedWrite) {
    Network network{20};
    LimitedSink sink;
    sink.limit = 20'000;
    EXPECT_EQ(deliver_all(network, sink), 20);
    EXPECT_EQ(network.waiting, 0);
}

/// Makes the journals of a dead job, and packs them.
void make_packs(const TraceFolder& folder, const SyntheticJob& job, uint64_t calls) {
    folder.claim(job.run);
    for (int32_t rank = 0; rank < job.size(); ++rank) job.write_journal(folder, rank, calls);
    recover(folder, TraceFolder(folder.path() / "plain"), 0);
    folder.is_first_to("pack");
    recover(folder, folder, 0);
}

TEST(Packs, UnpackToTheSameBytesAsAPlainConversion) {
    const TemporaryFolder folder;
    make_packs(folder, {1, 3}, 30'000);
    pack::PackTrace trace(folder);
    LoneTeam alone;
    pack::unpack(alone, trace, {WorldRank{0}, WorldRank{1}, WorldRank{2}}, TraceFolder(folder.path() / "unpacked"), 0);
    for (const char* name : {"traces.def", "traces/0.evt", "traces/1.def", "traces/2.evt"})
        EXPECT_TRUE(contents_of(folder.path() / "plain" / name) == contents_of(folder.path() / "unpacked" / name))
            << name;
}

TEST(Packs, UnpackToTheSameBytesWithATeamOfAnySize) {
    const TemporaryFolder folder;
    make_packs(folder, {2, 3}, 500);
    std::set<WorldRank> ranks;
    for (int32_t rank = 0; rank < 6; ++rank) ranks.insert(WorldRank{rank});
    for (const int size : {2, 3, 5, 9}) {
        const fs::path unpacked = folder.path() / std::to_string(size);
        Network{size}.run([&](Team& team) {
            pack::PackTrace trace(folder);
            EXPECT_EQ(pack::unpack(team, trace, ranks, TraceFolder(unpacked), 0).summary.empty(), !team.is_root());
        });
        EXPECT_TRUE(contents_of(folder.path() / "plain/traces.def") == contents_of(unpacked / "traces.def")) << size;
        for (const fs::directory_entry& file : fs::directory_iterator(folder.path() / "plain/traces"))
            EXPECT_TRUE(contents_of(file) == contents_of(unpacked / "traces" / file.path().filename())) << file;
    }
}

TEST(Archives, AreSharedOutByTheirEvents) {
    const TemporaryFolder folder;
    Definitions definitions;
    for (const uint64_t events : {3'000'000, 1'000'000, 1'000'000, 1'000'000})
        definitions.locations.add({definitions.processes.add({}), 0, events});
    const Staging staging(folder, Uuid::random(), Staging::Kind::final);
    std::array<int, 4> writers{};
    Network{2}.run([&](Team& team) {
        const auto write_rank = [&](WorldRank rank, otf2::Writer& writer) {
            writers.at(static_cast<size_t>(raw(rank))) = team.rank();
            return Outcome::write_nothing(rank, writer);
        };
        write_archive(team, definitions, write_rank, team.is_root() ? &staging : nullptr, 0);
    });
    EXPECT_EQ(writers, (std::array{0, 1, 1, 1}));
}

TEST(Packs, NameAnyDamagedByteAndKeepTheOtherRanks) {
    const TemporaryFolder folder;
    make_packs(folder, {1, 2}, 20);
    std::string sound;
    sound = std::string(pack::PackTrace(folder).stored_part(WorldRank{1}).read(0, UINT64_MAX, sound));
    for (size_t at = 0; at < sound.size(); ++at) {
        std::string part = sound;
        part[at] ^= 0x10;
        pack::PackTrace trace(folder);
        trace.supply(WorldRank{1}, Blob::of_bytes(part));
        size_t events[2] = {};
        for (const uint32_t i : {0, 1}) for_each_event(trace, LocationId{i}, [&](const Event&) { ++events[i]; });
        ASSERT_EQ(trace.flaws().size(), 1) << at;
        EXPECT_EQ(events[0], 82);
        EXPECT_EQ(events[1], trace.flaws()[0].find("block 0") != std::string::npos ? 2 : 82);
    }
}

RC_GTEST_PROP(Recovery, LetsNoMessageArriveBeforeItIsSent, ()) {
    const SyntheticJob job{1, *rc::gen::inRange(2, 7)};
    const TemporaryFolder folder;
    folder.claim(job.run);
    for (int32_t rank = 0; rank < job.size(); ++rank) {
        // The dates give the shift away, but not the drift.
        const auto shift = *rc::gen::resize(100, rc::gen::inRange<uint64_t>(0, 600'000'000'000));
        const auto ppm = *rc::gen::resize(100, rc::gen::inRange<uint64_t>(0, 200));
        job.write_journal(folder, rank, 50, 1'000'000'000,
                          [&](uint64_t time) { return shift + time + time / 1'000'000 * ppm; });
    }
    JournalTrace trace(folder, {});
    std::vector<std::vector<Ticks>> sent(static_cast<size_t>(job.size()));
    std::vector<std::vector<Ticks>> received(sent.size());
    for (uint32_t rank = 0; rank < sent.size(); ++rank) {
        for_each_event(trace, LocationId{rank}, [&](const Event& event) {
            if (std::holds_alternative<event::Send>(event.body)) sent[rank].push_back(event.time);
            if (std::holds_alternative<event::Receive>(event.body)) received[rank].push_back(event.time);
        });
    }
    for (size_t rank = 0; rank < sent.size(); ++rank) {
        for (size_t i = 0; i < 50; ++i)
            RC_ASSERT(sent[rank].at(i).value <= received[(rank + 1) % sent.size()].at(i).value);
    }
    RC_ASSERT(trace.flaws().empty());
}

}  // namespace
}  // namespace commtrail
