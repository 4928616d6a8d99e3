// Predicts what a change would gain, by running the recorded schedule again with other lengths of stretches and calls.
//
// The schedule is kept as a list of steps. The list of a long trace is thinned to evenly spaced windows, so that it
// stays the same size, and the gain in those windows stands for the whole run.
#pragma once

#include "tools/analysis/profile.hpp"

namespace commtrail::analysis {

/// What becomes of one row of the profile.
struct Change {
    double stretch = 1;   ///< A factor on each stretch that leads to the call.
    double call = 1;      ///< A factor on the time of each call beyond its waiting.
    double added = 0;     ///< Ticks more in each stretch.
    bool evened = false;  ///< Each stretch takes the mean time of those of its context, on all locations.

    bool alters_stretch() const { return stretch != 1 || added != 0 || evened; }
};
using Changes = tsl::robin_map<RowId, Change>;

class ScheduleLog {
public:
    /// Names an entry into a call, or a join.
    enum class StepId : uint64_t { none = UINT64_MAX };

    explicit ScheduleLog(size_t locations);

    StepId enter(LocationId location, RowId row, Ticks time) { return add({time, raw(row), raw(location), entry}); }
    /// The next `join` or `leave` cannot come before `step`.
    void depend_on(StepId step) {
        if (step != StepId::none && next_ - raw(step) <= UINT32_MAX)
            add({{}, static_cast<uint32_t>(next_ - raw(step)), 0, dependence});
    }
    StepId join(Ticks time) { return add({time, 0, 0, joining}); }
    /// The call that returns next has been waiting since then, in a loop of polls.
    void spin(LocationId location, Ticks since) { add({since, 0, raw(location), spinning}); }
    void leave(LocationId location, Ticks time) { add({time, 0, raw(location), leaving}); }

    /// How many ticks earlier each location would end.
    std::vector<double> replay(const Profile& profile, const Changes& changes) const;

private:
    enum Kind : uint32_t { entry, dependence, joining, spinning, leaving };
    struct Step {
        Ticks time;
        uint32_t operand;  ///< The row of an entry, or how many steps back a dependence points.
        uint32_t location : 29;
        Kind kind : 3;
    };
    class Replay;

    StepId add(const Step& step) {
        if ((next_ & (window_ - 1)) == 0) [[unlikely]]
            begin_window();
        if (is_keeping_) steps_.push_back(step);
        return StepId{next_++};
    }
    void begin_window();

    size_t locations_;
    uint64_t window_;      ///< In steps. A power of two.
    uint64_t stride_ = 1;  ///< One in this many windows is kept.
    uint64_t next_ = 0;
    bool is_keeping_ = true;
    std::vector<Step> steps_;
};

}  // namespace commtrail::analysis
