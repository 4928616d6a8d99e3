// A trace that a test writes by hand. Ticks are nanoseconds.
//
//     MemoryTrace trace(2);
//     trace.send(1, 400, 410, 0);
//     trace.receive(0, 0, 420, 1);
//     trace.call(0, "MPI_Wait@solver.c:88", 500, 510, {}, {event::SendComplete{RequestId{1}}});
#pragma once

#include <algorithm>
#include <map>

#include "output/stream/trace.hpp"

namespace commtrail {

class MemoryTrace : public Trace {
public:
    using Bodies = std::vector<Event::Body>;
    static constexpr CommId world{0};

    Definitions defined;

    /// Each rank gets `threads` locations. With one each, a location's number is its rank.
    explicit MemoryTrace(int ranks, uint32_t threads = 1) {
        defined.comms.add({.group = defined.groups.add(Group::world(ranks)), .name = name("MPI_COMM_WORLD")});
        for (int rank = 0; rank < ranks; ++rank) {
            defined.processes.add({});
            for (uint32_t thread = 0; thread < threads; ++thread) defined.locations.add({WorldRank{rank}, thread});
        }
        events_.resize(defined.locations.size());
    }

    NameId name(const std::string& text) { return defined.names.add(text); }

    CommId comm(const std::string& called, const std::vector<int>& ranks) {
        std::vector<WorldRank> members(ranks.size());
        std::transform(ranks.begin(), ranks.end(), members.begin(), [](int rank) { return WorldRank{rank}; });
        return defined.comms.add({.group = defined.groups.add(Group(members)), .parent = world, .name = name(called)});
    }

    /// The Enter of `NAME` or `NAME@FILE:LINE`. A name that starts with `MPI_` is a function, any other a user region.
    event::Enter enter(const std::string& what) {
        const size_t at = what.find('@');
        const std::string called = what.substr(0, at);
        if (!regions_.contains(called)) {
            regions_[called] = defined.regions.add({called, called.starts_with("MPI_") ? Role::function : Role::user});
        }
        if (at == std::string::npos) return {regions_[called]};
        if (!sites_.contains(what)) {
            const size_t colon = what.rfind(':');
            sites_[what] = defined.sites.add({.file = what.substr(at + 1, colon - at - 1),
                                              .line = static_cast<uint32_t>(std::stoul(what.substr(colon + 1)))});
        }
        return {regions_[called], sites_[what]};
    }

    /// Add the events of a location in their order.
    void add(size_t location, uint64_t time, const Event::Body& body) {
        events_.at(location).push_back({Ticks{time}, body});
        ++defined.locations[static_cast<LocationId>(location)].events;
        defined.timeline.end = std::max(defined.timeline.end, Ticks{time});
    }

    void call(size_t location, const std::string& what, uint64_t from, uint64_t to, const Bodies& starts = {},
              const Bodies& completes = {}) {
        const event::Enter entered = enter(what);
        add(location, from, entered);
        for (const Event::Body& body : starts) add(location, from, body);
        for (const Event::Body& body : completes) add(location, to, body);
        add(location, to, event::Leave{entered.region});
    }

    /// Eight bytes with tag 0 on the world.
    void send(size_t location, uint64_t from, uint64_t to, int peer, const std::string& what = "MPI_Send") {
        call(location, what, from, to, {event::Send{world, Rank{peer}, Tag{0}, SendMode::standard, Bytes{8}}});
    }
    void receive(size_t location, uint64_t from, uint64_t to, int peer, const std::string& what = "MPI_Recv") {
        call(location, what, from, to, {}, {event::Receive{world, Rank{peer}, Tag{0}, Bytes{8}}});
    }
    void collective(size_t location, const std::string& what, uint64_t from, uint64_t to, Operation operation,
                    Rank root = Rank::none, CommId on = world) {
        call(location, what, from, to, {event::CollectiveBegin{}},
             {event::CollectiveEnd{.operation = operation, .comm = on, .root = root}});
    }

    const Definitions& definitions() const override { return defined; }
    std::vector<std::string> flaws() const override { return {}; }
    std::unique_ptr<EventReader> events(LocationId location) override {
        return std::make_unique<Reader>(events_.at(raw(location)));
    }

private:
    class Reader : public EventReader {
    public:
        explicit Reader(std::span<const Event> events) : left_(events) {}
        bool read(std::vector<Event>& batch, size_t limit) override {
            const std::span<const Event> taken = left_.first(std::min(limit, left_.size()));
            batch.assign(taken.begin(), taken.end());
            left_ = left_.subspan(taken.size());
            return !batch.empty();
        }

    private:
        std::span<const Event> left_;
    };

    std::vector<std::vector<Event>> events_;
    std::map<std::string, RegionId> regions_;
    std::map<std::string, SiteId> sites_;
};

class RunningTrace : public MemoryTrace {
public:
    RunningTrace(const MemoryTrace& recorded, bool is_live) : MemoryTrace(recorded), is_live_(is_live) {}
    bool is_live() const override { return is_live_; }

private:
    bool is_live_;
};

}  // namespace commtrail
