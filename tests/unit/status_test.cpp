// The verdicts of `commtrail status` on the journals of dead jobs, where MPI's rules decide them.
#include "tools/status/status.hpp"

#include <gtest/gtest.h>

#include <deque>

#include "tests/unit/journal_maker.hpp"

namespace commtrail {
namespace {

using journal::Defines;
using journal::OpenHandle;
using Ranks = std::vector<int32_t>;

constexpr CommId world{0};
constexpr CommId other_comm{1};

/// A rank that keeps its board as the tracer does.
class Player {
public:
    Player(const TraceFolder& folder, int32_t rank, int32_t ranks) : maker_(folder, rank, ranks) { show(world); }

    /// Makes `other_comm`: an intercommunicator if it has a second group.
    void join(const std::vector<WorldRank>& group, const std::vector<WorldRank>& second = {}) {
        maker_.writer.define(Defines::group, GroupId{1}, Group(group));
        if (!second.empty()) maker_.writer.define(Defines::group, GroupId{2}, Group(second));
        maker_.writer.define(Defines::comm, other_comm,
                             Communicator{{7, 7}, GroupId{1}, second.empty() ? GroupId::none : GroupId{2}});
        show(other_comm);
    }
    void free_other_comm() {
        enter_collective("MPI_Comm_free", {.operation = Operation::destroy_handle, .comm = other_comm});
        maker_.stream.put(event::CommDestroy{other_comm});
        leave();
        comms_[other_comm]->kind = OpenHandle::Kind::unused;
    }

    void enter(const std::string& function) {
        const auto [call_site, is_new] = call_sites_.try_emplace(function, call_sites_.size() + 4);
        if (is_new) {
            maker_.writer.define(Defines::region, RegionId{call_site->second}, Region{function, Role::function});
            maker_.writer.define(Defines::call_site, journal::CallSiteId{call_site->second},
                                 journal::CallSite{RegionId{call_site->second}, SiteId{0}});
        }
        maker_.stream.enter(journal::CallSiteId{call_site->second}, {now += 10});
    }
    void leave() { maker_.stream.leave({now += 10}); }

    void send(int to, int tag) {
        enter("MPI_Send");
        maker_.stream.put(event::Send{world, Rank{to}, Tag{tag}});
        leave();
    }
    void enter_receive(Rank from, int tag = 0, CommId comm = world) {
        enter("MPI_Recv");
        maker_.stream.put(journal::record::Expect{comm, from, Tag{tag}});
    }
    void receive(int from, int tag) {
        enter_receive(Rank{from}, tag);
        maker_.stream.put(event::Receive{world, Rank{from}, Tag{tag}});
        leave();
    }
    void enter_collective(const std::string& function, const event::CollectiveEnd& call) {
        enter(function);
        maker_.stream.put(journal::record::Collective{call});
        ++comms_[call.comm]->collectives;
    }
    void enter_finalize() { enter_collective("MPI_Finalize", {.operation = Operation::destroy_handle, .comm = world}); }

    void start_send(const std::string& function, int to, Bytes bytes) {
        enter(function);
        const RequestId request = open({.kind = OpenHandle::Kind::send, .peer = Rank{to}, .tag = Tag{0}});
        maker_.stream.put(event::Send{world, Rank{to}, Tag{0}, {}, bytes, request});
        leave();
    }
    void start_receive(Rank from, Tag tag) { open({.kind = OpenHandle::Kind::receive, .peer = from, .tag = tag}); }
    void start_barrier() { open({.kind = OpenHandle::Kind::collective, .collectives = ++comms_[world]->collectives}); }
    void enter_waitall() { enter("MPI_Waitall"); }

    uint64_t now = 0;

private:
    void show(CommId comm) {
        comms_[comm] = new (maker_.writer.add_slot()) OpenHandle{.kind = OpenHandle::Kind::comm, .comm = comm};
    }
    RequestId open(OpenHandle request) {
        journal::StreamSection& live = maker_.stream.section();
        request.active = true;
        request.comm = world;
        request.request = maker_.stream.new_request();
        request.handle = live.awaited.at(live.awaited_count++) = raw(request.request);
        return (new (maker_.writer.add_slot()) OpenHandle(request))->request;
    }

    JournalMaker maker_;
    std::map<CommId, OpenHandle*> comms_;
    std::map<std::string, uint32_t> call_sites_;
};

class DeadJob {
public:
    explicit DeadJob(int32_t ranks) {
        for (int32_t rank = 0; rank < ranks; ++rank) players_.emplace_back(folder_, rank, ranks);
    }
    Player& operator[](size_t rank) { return players_.at(rank); }
    Status status() {
        players_.clear();
        return read_status(folder_);
    }

private:
    TemporaryFolder folder_;
    std::deque<Player> players_;
};

event::CollectiveEnd broadcast(int root) {
    return {.operation = Operation::bcast, .comm = world, .root = Rank{root}, .received = {8}};
}

TEST(Deadlock, AWildcardDoesNotTakeTheMessageOfANamedReceive) {
    for (const auto& [from, tag] : {std::pair(Rank::any, Tag{5}), std::pair(Rank{1}, Tag::any)}) {
        DeadJob job(4);
        job[1].send(0, 5);
        from == Rank::any ? job[2].send(0, 5) : job[1].send(0, 6);
        job[1].enter_receive(Rank{0});
        job[0].start_receive(from, tag);
        job[0].start_receive(Rank{1}, Tag{5});
        job[0].start_receive(Rank{3}, Tag{5});
        job[0].enter_waitall();
        const Status status = job.status();
        EXPECT_EQ(status.threads[0].waits_for, Ranks{3});
        EXPECT_EQ(status.deadlock, Ranks{});
    }
}

TEST(Deadlock, AWaitHoldsASendOnlyIfMpiCannotHaveBufferedIt) {
    const auto deadlock = [](const std::string& function, Bytes bytes) {
        DeadJob job(2);
        for (const int rank : {0, 1}) {
            job[rank].start_send(function, 1 - rank, bytes);
            job[rank].enter_waitall();
        }
        return job.status().deadlock;
    };
    EXPECT_EQ(deadlock("MPI_Isend", {8}), Ranks{});
    EXPECT_EQ(deadlock("MPI_Ibsend", {1 << 20}), Ranks{});
    EXPECT_EQ(deadlock("MPI_Isend", {1 << 20}), (Ranks{0, 1}));
    EXPECT_EQ(deadlock("MPI_Issend", {8}), (Ranks{0, 1}));
}

TEST(Deadlock, ARankThatWorksOffMessagesOlderThanTheTailIsNotStuck) {
    constexpr int messages = 1'500'000;
    DeadJob job(2);
    for (int i = 0; i < messages; ++i) job[0].send(1, 0);
    job[0].enter_receive(Rank{1});
    job[1].now = job[0].now;
    for (int i = 0; i < messages - 10; ++i) job[1].receive(0, 0);
    job[1].enter_receive(Rank{0});
    EXPECT_EQ(job.status().deadlock, Ranks{});
}

TEST(Deadlock, EveryMessageOfAWholeJournalCounts) {
    for (const int taken : {299, 300}) {
        DeadJob job(2);
        for (int i = 0; i < 300; ++i) job[0].send(1, 1);
        for (int i = 0; i < taken; ++i) job[1].receive(0, 1);
        for (int i = 0; i < 200'000; ++i) job[0].send(1, 2);
        job[0].enter_receive(Rank{1});
        job[1].enter_receive(Rank{0}, 1);
        EXPECT_EQ(job.status().deadlock, taken == 300 ? (Ranks{0, 1}) : Ranks{});
    }
}

TEST(Deadlock, ABroadcastNeedsItsRootWhoeverElseIsSlow) {
    DeadJob job(3);
    job[0].enter_receive(Rank{1});
    job[1].enter_collective("MPI_Bcast", broadcast(0));
    const Status status = job.status();
    EXPECT_EQ(status.threads[1].waits_for, Ranks{0});
    EXPECT_EQ(status.deadlock, (Ranks{0, 1}));
}

TEST(Deadlock, CollectivesWithOtherRootsOrOfAnotherFormNeverMeet) {
    DeadJob roots(2);
    for (const int rank : {0, 1}) roots[rank].enter_collective("MPI_Bcast", broadcast(1 - rank));
    EXPECT_EQ(roots.status().deadlock, (Ranks{0, 1}));

    DeadJob forms(2);
    forms[0].enter_collective("MPI_Barrier", {.comm = world});
    forms[1].start_barrier();
    forms[1].enter_waitall();
    EXPECT_EQ(forms.status().deadlock, (Ranks{0, 1}));
}

TEST(Deadlock, AGroupOfAnIntercommunicatorNeedsOnlyTheOther) {
    DeadJob job(3);
    for (const int rank : {0, 1, 2}) job[rank].join({WorldRank{0}, WorldRank{1}}, {WorldRank{2}});
    job[0].enter_collective("MPI_Barrier", {.comm = other_comm});
    job[1].enter_receive(Rank{0});
    const Status status = job.status();
    EXPECT_EQ(status.threads[0].waits_for, Ranks{2});
    EXPECT_EQ(status.deadlock, Ranks{});
}

TEST(Deadlock, ARankThatFreesACommunicatorHasComeOnlyIfItMadeTheCall) {
    for (const bool skips : {true, false}) {
        DeadJob job(2);
        for (const int rank : {0, 1}) job[rank].join({WorldRank{0}, WorldRank{1}});
        job[0].enter_collective("MPI_Barrier", {.comm = other_comm});
        if (!skips) {
            job[1].enter_collective("MPI_Barrier", {.comm = other_comm});
            job[1].leave();
        }
        job[1].free_other_comm();
        job[1].enter_finalize();
        EXPECT_EQ(job.status().deadlock, skips ? (Ranks{0, 1}) : Ranks{});
    }
}

TEST(Deadlock, FinalizeWaitsForARankThatHasCalledMoreCollectives) {
    DeadJob job(2);
    job[0].enter_collective("MPI_Bcast", broadcast(0));
    job[0].leave();
    job[0].enter_receive(Rank{1});
    job[1].enter_finalize();
    EXPECT_EQ(job.status().deadlock, (Ranks{0, 1}));
}

TEST(Deadlock, TheSendersOfAWildcardAreListedInOrder) {
    DeadJob job(3);
    job[0].join({WorldRank{2}, WorldRank{1}, WorldRank{0}});
    job[0].enter_receive(Rank::any, 0, other_comm);
    EXPECT_EQ(job.status().threads[0].waits_for_label, "any of ranks 0-2");
}

}  // namespace
}  // namespace commtrail
