#include "output/mpiuse/log.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "output/base/error.hpp"

namespace commtrail::mpiuse {
namespace {

constexpr RegionId isend{0}, irecv{1}, wait{2}, test{3}, request_free{4};
constexpr int line_bits = 40;

std::span<const Section> sections_of(const Index& index, WorldRank rank) {
    const std::vector<Section>& all = index.sections;
    const auto first = std::partition_point(all.begin(), all.end(), [&](auto& each) { return each.rank < rank; });
    return {first, std::partition_point(first, all.end(), [&](auto& each) { return each.rank == rank; })};
}

}  // namespace

/// A row becomes a call that takes no time. SWIFT polls its requests, so the time before a completion is polling.
class Log::Reader : public EventReader {
public:
    Reader(const Log& log, WorldRank rank)
        : log_(log), rows_(log.files_, log.comms_, sections_of(log.index_, rank)), step_(log.steps_.begin()) {}

    bool read(std::vector<Event>& batch, size_t limit) override {
        batch.clear();
        while (batch.size() < std::max<size_t>(limit, 1)) {
            const LocatedRow* row = rows_.next();
            if (row == nullptr) break;
            translate(*row, batch);
        }
        if (batch.empty()) release_requests(batch, limit);
        return !batch.empty();
    }

private:
    using RequestKey = std::tuple<Direction, WorldRank, CommId, Tag, Bytes>;
    struct Posting {
        RequestKey key;
        uint64_t since_step;
        RequestId request;

        bool operator<(const Posting& other) const {
            return std::tie(key, since_step, request) < std::tie(other.key, other.since_step, other.request);
        }
    };

    void translate(const LocatedRow& located, std::vector<Event>& batch) {
        const Row& row = located.row;
        while (step_->number != row.step) ++step_;
        // The threads of a rank reserve a row before they read the clock, so times can be a little out of order.
        const Ticks before = std::exchange(now_, std::max(now_, step_->begin + Ticks{row.since_step}));
        const CommId comm = located.comm;
        const SiteId site{raw(comm)};
        const Rank peer{raw(row.peer)};
        const RequestKey key{row.direction, row.peer, comm, row.tag, row.bytes};
        const bool sends = row.direction == Direction::send;
        const auto call = [&](RegionId region, const Event::Body& body) {
            batch.insert(batch.end(), {{now_, event::Enter{region, site}}, {now_, body}, {now_, event::Leave{region}}});
        };
        const RequestId here{uint64_t{located.file} << line_bits | located.line};
        if (row.posts) {
            posted_.insert({key, row.since_step, here});
            if (sends) return call(isend, event::Send{comm, peer, row.tag, SendMode::standard, row.bytes, here});
            return call(irecv, event::ReceivePost{here, comm, peer, row.tag});
        }
        const RequestId request = take_posting(key, row, here);
        if (log_.has_tick_rate_ && now_ > before) {
            constexpr double polls_per_second = 1e5;
            const double polls = std::min(log_.definitions_.timeline.seconds(now_ - before) * polls_per_second, 1e9);
            batch.push_back({before, event::Enter{test, site, static_cast<uint64_t>(polls) + 1}});
            batch.push_back({now_, event::Leave{test}});
        }
        if (sends) return call(wait, event::SendComplete{request});
        call(wait, event::Receive{comm, peer, row.tag, row.bytes, request});
    }

    /// Only a Receive event has the size of a receive. So a receive that the log never completes gets one at the end.
    void release_requests(std::vector<Event>& batch, size_t limit) {
        while (!posted_.empty() && batch.size() < std::max<size_t>(limit, 1)) {
            const Posting posting = posted_.extract(posted_.begin()).value();
            const auto [direction, peer, comm, tag, bytes] = posting.key;
            if (direction == Direction::send) continue;
            batch.insert(batch.end(), {{now_, event::Enter{request_free, SiteId{raw(comm)}}},
                                       {now_, event::Receive{comm, Rank{raw(peer)}, tag, bytes, posting.request}},
                                       {now_, event::Leave{request_free}}});
        }
    }

    /// Among equal requests, the one that was posted `dtic` ago, or else the oldest.
    RequestId take_posting(const RequestKey& key, const Row& row, RequestId here) {
        auto found = posted_.lower_bound({key, row.since_step - row.active, RequestId::none});
        if (found == posted_.end() || found->key != key || found->since_step != row.since_step - row.active) {
            found = posted_.lower_bound({key, 0, RequestId::none});
        }
        if (found == posted_.end() || found->key != key) {
            throw Error(
                "{}: this row completes a {} of {} bytes with tag {}, but no row before it posts one of that size",
                log_.place(here), row.direction == Direction::send ? "send" : "recv", row.bytes.value, raw(row.tag));
        }
        return posted_.extract(found).value().request;
    }

    const Log& log_;
    RankRows rows_;
    std::vector<Step>::const_iterator step_;
    Ticks now_{};
    std::set<Posting> posted_;
};

Log::Log(Files files, Index index, uint64_t ticks_per_second) : files_(std::move(files)), index_(std::move(index)) {
    if (index_.sections.empty() && index_.stated_ranks == 0) {
        throw Error("{} is neither a trace nor an mpiuse log: it has no rows", files_.names.front());
    }
    if (ticks_per_second == 0) ticks_per_second = index_.stated_tick_rate;
    has_tick_rate_ = ticks_per_second != 0;
    if (has_tick_rate_) definitions_.timeline.ticks_per_second = ticks_per_second;
    definitions_.creator = "SWIFT";
    for (const char* name : {"MPI_Isend", "MPI_Irecv"}) definitions_.regions.add({name, Role::point_to_point});
    for (const char* name : {"MPI_Wait", "MPI_Test", "MPI_Request_free"})
        definitions_.regions.add({name, Role::function});
    define_ranks();
    define_steps();
    const GroupId world = definitions_.groups.add(Group::world(static_cast<int32_t>(definitions_.processes.size())));
    for (const auto& [name, number] : index_.subtypes) {
        comms_[name] = definitions_.comms.add({.group = world, .name = definitions_.names.add(name)});
        definitions_.sites.add({.file = name});
    }
}

void Log::define_ranks() {
    std::vector<Section>& sections = index_.sections;
    std::sort(sections.begin(), sections.end(), [](const Section& a, const Section& b) {
        return std::tie(a.rank, a.step, a.file) < std::tie(b.rank, b.step, b.file);
    });
    const auto twice = std::adjacent_find(sections.begin(), sections.end(),
                                          [](auto& a, auto& b) { return a.rank == b.rank && a.step == b.step; });
    if (twice != sections.end()) {
        throw Error("step {} of rank {} is in both {} and {}; give only one of them", twice->step, raw(twice->rank),
                    files_.names[twice[0].file], files_.names[twice[1].file]);
    }
    int32_t ranks = index_.stated_ranks;
    for (const Section& section : sections) {
        if (section.ranks > std::max(index_.stated_ranks, raw(sections.back().rank) + 1)) {
            throw Error("{} has messages with rank {}, whose rows are missing; give the logs of all ranks",
                        files_.names[section.file], section.ranks - 1);
        }
        ranks = std::max(ranks, section.ranks);
    }
    for (int32_t rank = 0; rank < ranks; ++rank) {
        definitions_.processes.add({});
        definitions_.locations.add({WorldRank{rank}});
    }
}

void Log::define_steps() {
    std::map<int32_t, uint64_t> lengths;
    for (const Section& section : index_.sections) {
        lengths[section.step] = std::max(lengths[section.step], section.length);
    }
    Ticks& end = definitions_.timeline.end;
    for (const auto& [number, length] : lengths) {
        steps_.push_back({number, end});
        end += Ticks{length + 1};
        if (end.value > 2 * most_ticks) throw Error("{}: the steps last more than 2^63 ticks", files_.names.front());
    }
}

std::unique_ptr<EventReader> Log::events(LocationId location) {
    return std::make_unique<Reader>(*this, definitions_.locations[location].rank);
}

int32_t Log::subtype_number(CommId comm) const {
    return index_.subtypes.find(definitions_.name(definitions_.comms[comm].name))->second;
}

std::string Log::place(RequestId request) const {
    return fmt::format("{}:{}", files_.names[raw(request) >> line_bits], raw(request) % (uint64_t{1} << line_bits));
}

}  // namespace commtrail::mpiuse
