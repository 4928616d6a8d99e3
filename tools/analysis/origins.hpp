// Traces each wait to the stretch or call whose excess began it.
//
// A rank waits because its partner has taken longer since the two last met. The wait is shared among the stretches and
// calls in which the partner took longer. Where the partner was itself waiting, that share goes on to the origin of
// that wait. Each location keeps only a short history, and a wait needs only the histories of its two locations.
#pragma once

#include "tools/analysis/call.hpp"
#include "tools/analysis/timeline.hpp"

namespace commtrail::analysis {

/// The value that has most of the weight, if any has more than half (Boyer and Moore's vote).
template <typename Value>
struct Majority {
    Value value{};
    Ticks lead{};

    void add(const Value& vote, Ticks weight) {
        if (vote != value && weight <= lead) {
            lead = lead - weight;
            return;
        }
        lead = vote == value ? lead + weight : weight - lead;
        value = vote;
    }
};

/// The waiting that began in one stretch or call of one location.
struct Charge {
    struct Wait {
        WaitKind kind = WaitKind::late_sender;
        ContextId waiting = ContextId::none;
        ContextId causing = ContextId::none;

        friend bool operator==(const Wait&, const Wait&) = default;
    };

    Ticks time{};
    Ticks direct{};       ///< The part of `time` in which ranks waited for this location itself.
    Ticks in_finalize{};  ///< Not part of `time`.
    Majority<Wait> mostly{};
    Stretch longest{};

    Ticks with_finalize() const { return time + in_finalize; }
};

struct Charges {
    tsl::robin_map<RowId, Charge> of_stretches;
    tsl::robin_map<RowId, Charge> of_calls;
};

class Origins {
public:
    Origins(const Definitions& definitions, const Scope& scope, Charges& charges, TimelineRecorder* timeline)
        : definitions_(definitions),
          scope_(scope),
          charges_(charges),
          timeline_(timeline),
          lanes_(definitions.locations.size()) {}

    /// Calls come in the order of cause and effect. `since` is when the one before returned.
    void started(const Call& call, Ticks since);
    /// Returns when its waiting ended.
    Ticks finished(const Call& call);

private:
    /// A stretch, the work of a call, or a wait. The `row` of a wait is that of its main origin, or none.
    struct Span {
        Ticks begin{};
        Ticks end{};
        RowId row = RowId::none;
        ContextId context = ContextId::none;
        bool in_call = false;
        bool is_wait = false;

        /// Equal for spans that are alike on two locations.
        uint64_t key() const { return WordPair::word(is_wait ? raw(row) : raw(context), 2 * is_wait + in_call); }
    };
    struct Meeting {
        LocationId with = LocationId::none;
        Ticks time{};
    };
    struct Lane {
        std::vector<Span> history;
        Ticks met_all{};                    ///< When its last wait in a collective ended.
        std::array<Meeting, 4> meetings{};  ///< When its last waits for other locations ended.

        Meeting& meeting(LocationId other) { return meetings[raw(other) % meetings.size()]; }
    };
    struct Excess {
        uint64_t key;
        const Span* span;
        Ticks time;
    };

    static void remember(Lane& lane, const Span& span);
    Ticks last_met(const Stretch& wait, LocationId partner);
    Ticks find_excess(const Stretch& wait, LocationId partner, Ticks since, Ticks negligible, bool compares);
    Span trace_back(const Call& call, const Call::Cause& cause, const Stretch& wait);
    void draw(const Call& call, const Call::Cause& cause, const Stretch& wait) const;

    const Definitions& definitions_;
    const Scope& scope_;
    Charges& charges_;
    TimelineRecorder* timeline_;  ///< Null if nothing is drawn.
    std::vector<Lane> lanes_;
    std::vector<Excess> excess_;
};

}  // namespace commtrail::analysis
