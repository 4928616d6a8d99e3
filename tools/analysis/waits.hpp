// Splits the time of each call into waiting and the rest, and charges the waiting to the call that ended it.
#pragma once

#include <array>

#include "tools/analysis/call.hpp"
#include "tools/analysis/timeline.hpp"

namespace commtrail::analysis {

/// All waiting at one call path for another.
struct WaitCause {
    WaitKind kind = WaitKind::late_sender;
    ContextId waiting = ContextId::none;
    ContextId causing = ContextId::none;
    Ticks time{};
    uint64_t count = 0;
    tsl::robin_map<WorldRank, Ticks> waiters{};
    tsl::robin_map<WorldRank, Ticks> culprits{};
    Stretch longest{};
    LocationId longest_culprit = LocationId::none;
};

struct Waits {
    std::array<Ticks, wait_kinds> totals{};
    std::vector<WaitCause> causes;
    Table<LocationId, Ticks> spun;  ///< Waiting between polls, which the trace counts as the program's own time.
};

class WaitCounter {
public:
    WaitCounter(const Definitions& definitions, const Scope& scope, Profile& profile, Waits& waits,
                TimelineRecorder* timeline);

    /// The other side of one of the call's messages or collectives is now known.
    void answer(Call& call) {
        --call.unanswered;
        if (call.answered()) count(call);
    }
    /// Once for each call, as soon as it is answered.
    void count(Call& call) {
        const Ticks waited_until = call.needed.call || call.awaited.call ? charge(call) : call.waiting_since;
        if (timeline_ != nullptr && call.kind != FunctionKind::user) {
            timeline_->add_call({call.location, call.enter, call.leave}, call.context, call.waiting_since,
                                waited_until);
        }
    }

private:
    Ticks charge(Call& call);
    void charge(const Call& call, const Call::Cause& cause, const Stretch& wait);

    const Definitions& definitions_;
    const Scope& scope_;
    Profile& profile_;
    Waits& waits_;
    TimelineRecorder* timeline_;
    WordPairMap<size_t> known_causes_;
};

}  // namespace commtrail::analysis
