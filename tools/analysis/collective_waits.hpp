// Waiting in collectives, fences among them, for members that arrive later.
#pragma once

#include <unordered_map>

#include "output/matching/matching.hpp"
#include "tools/analysis/schedule.hpp"
#include "tools/analysis/waits.hpp"

namespace commtrail::analysis {

class CollectiveWaits final : public CollectiveSink<CallRef> {
public:
    CollectiveWaits(const Definitions& definitions, Schedule& schedule, WaitCounter& counter, Ticks start)
        : definitions_(definitions), schedule_(schedule), counter_(counter), matcher_(definitions, *this, start) {}

    void add(const CallRef& call, Ticks time, const event::CollectiveBegin& begin) {
        matcher_.add(call->location, time, begin, call, call->kind == FunctionKind::persistent_start);
    }
    void add(const CallRef& call, Ticks time, const event::RmaCollectiveBegin& begin) {
        matcher_.add(call->location, time, begin, call);
    }
    template <typename End>
    requires std::is_same_v<End, event::CollectiveEnd> || std::is_same_v<End, event::RmaCollectiveEnd>
    void add(const CallRef& call, Ticks time, const End& end) {
        ++call->unanswered;
        matcher_.add(call->location, time, end, call);
    }
    void add(const CallRef& call, Ticks /*time*/, const event::BlockSizes& blocks) {
        if (call->kind == FunctionKind::neighbourhood && blocks.direction == Direction::receive)
            sources_[&*call].push_back(blocks);
    }
    void ended(LocationId location) { matcher_.ended(location); }
    void finish() { matcher_.finish(); }

    void grouped(const Collective<CallRef>& collective) override;
    void unfinished_collective(const Moment<CallRef>& began) override { sources_.erase(&*began.note); }

private:
    using Member = Collective<CallRef>::Member;

    const Member* root_of(const Collective<CallRef>& collective) const;
    const CallRef& last_arrival_for(const Member& member, const Collective<CallRef>& collective);

    bool wait_for_neighbours(const Member& member, const Collective<CallRef>& collective);

    const Definitions& definitions_;
    Schedule& schedule_;
    WaitCounter& counter_;
    CollectiveMatcher<CallRef> matcher_;
    std::vector<const CallRef*> arrivals_;  ///< Of the current collective, in time order; filled when first needed.
    tsl::robin_map<WorldRank, const Member*> by_rank_;  ///< Its members, likewise.
    /// The neighbours that send to a call, until its collective is grouped.
    std::unordered_map<const Call*, std::vector<event::BlockSizes>> sources_;
};

}  // namespace commtrail::analysis
