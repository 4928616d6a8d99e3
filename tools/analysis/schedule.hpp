// Goes through the calls in the order of cause and effect, a little behind the reading. That gives the critical path,
// the time at which each call would begin on a network that takes no time, the origins of waits, and the log for
// predictions.
#pragma once

#include <deque>

#include "tools/analysis/analysis.hpp"

namespace commtrail::analysis {

class Schedule {
public:
    explicit Schedule(Analysis& analysis);

    /// A call that comes next on its location.
    CallRef open(LocationId location, const RowHandle& handle, Ticks enter);
    /// A stand-in for several calls, so that N members of a collective have N dependences and not N squared.
    CallRef join() { return calls_.make(); }
    /// Makes the entry of `call` the end of its location's run.
    void end_run(Call& call);
    void close(CallRef call);
    void expect(LocationId location) const { prefetch(lanes_[raw(location)]); }
    /// Goes through the calls that are left.
    void finish();

    Ticks ideal_end(LocationId location) const { return lanes_[raw(location)].ideal_end; }
    PathSummary take_path_to_end(LocationId location) { return paths_.take_summary(lanes_[raw(location)].path_to_end); }

private:
    struct Lane {
        Call* first = nullptr;  ///< The calls that have not finished.
        Call* last = nullptr;
        bool begun = false;
        bool ended = false;  ///< Its run.
        Ticks left{};        ///< When the last call returned.
        Ticks ideal{};       ///< The same, on the ideal network.
        Path path;
        PathSegment segment;  ///< What follows `path`, so far.
        Ticks ideal_end{};
        Path path_to_end;
    };

    void start(Call& call, Lane& lane);
    bool catch_up(Call& call, size_t depth);
    bool start_inputs(Call& call, size_t depth);
    Ticks take_inputs(Call& call, bool is_logged);
    bool try_to_finish(Call& call, size_t depth);
    void drain(size_t backlog);

    const Scope& scope_;
    Profile& profile_;
    ScheduleLog& log_;
    Origins origins_;
    PathTree paths_;
    Pool<Call> calls_;
    std::vector<Lane> lanes_;
    std::deque<CallRef> closed_;  ///< Those that could not finish at once, in the order in which they returned.
    size_t longest_backlog_;
    bool forcing_ = false;
};

}  // namespace commtrail::analysis
