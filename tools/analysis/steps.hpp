// Finds the program's steps from the calls that repeat on one location, and the few steps that are much slower.
#pragma once

#include <optional>

#include "tools/analysis/samples.hpp"

namespace commtrail::analysis {

struct SlowSteps {
    /// Steps count from 0, and each ends with a call of `marker`.
    struct Series {
        uint64_t first = 0;
        uint64_t last = 0;
        Stretch time;
    };

    ContextId marker = ContextId::none;
    uint64_t steps = 0;
    Ticks usual{};   ///< The median length of a step.
    Ticks time{};    ///< Of the slow ones.
    Ticks excess{};  ///< Over as many usual ones.
    std::vector<Series> series{};
    /// What the main threads did meanwhile outside MPI. The sums have no row.
    std::vector<std::pair<WorldRank, SampleSum>> samples{};
};

/// `ends[i]` is when `(i + 1) * stride` steps were over.
struct StepTimes {
    ContextId marker = ContextId::none;
    LocationId location = LocationId::none;
    uint64_t calls_in_step = 1;  ///< Of `marker`.
    uint64_t stride = 1;
    std::vector<Ticks> ends{};
};

class Steps {
public:
    /// `row` has just counted a call that returns at `time`.
    void add(const Row& row, Ticks time);
    std::optional<SlowSteps> find_slow(LocationId location, Ticks run_time) const;
    /// Empty if the program has no main loop.
    StepTimes times(LocationId location, Ticks run_time) const;

private:
    /// `times[i]` is when step number `(i + 1) * stride` ended.
    struct Returns {
        const Row* row = nullptr;
        uint64_t calls_in_step = 1;
        uint64_t last_of_first_step = 0;  ///< Calls count from 0.
        uint64_t stride = 1;
        std::vector<Ticks> times;

        void group_inner_loop();
    };

    const Returns* find_marker(Ticks run_time) const;

    tsl::robin_map<ContextId, Returns> returns_;
};

/// Reads the samples again, for `slow.samples`.
void add_samples(SlowSteps& slow, Trace& trace, const Profile& profile, const SampleSums& sums);

}  // namespace commtrail::analysis
