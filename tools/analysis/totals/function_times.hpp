// Sampled time by function, and the function that takes longer in one set of samples than in another.
#pragma once

#include "tools/analysis/samples.hpp"

namespace commtrail::analysis {

/// A function's time includes that of the functions it calls. The libraries of the language count for their callers.
class FunctionTimes {
public:
    struct Main {
        SiteId frame = SiteId::none;  ///< Its busiest.
        double subtracted_share = 0;  ///< Of the time that was added for it.
    };

    explicit FunctionTimes(const Frames& frames) : frames_(&frames) {}

    /// A negative weight subtracts: what is left is then an excess over other ranks or threads.
    void add(const SampleSum& sum, double weight = 1);
    /// The innermost function that has most of the time. No frame if the samples do not show one.
    Main main_function() const;
    bool contains(SiteId frame) const { return functions_.contains(frames_->function(frame)); }

private:
    struct Function {
        double time = 0;
        double added = 0;        ///< Without what was subtracted.
        double depth_times = 0;  ///< The sum of `added`, each part times its distance from the innermost frame.
        SiteId frame = SiteId::none;
        double frame_time = 0;
        uint64_t last_sum = 0;  ///< So that recursion counts once.
    };

    const Frames* frames_;
    tsl::robin_map<FunctionId, Function> functions_;
    double time_ = 0;
    double time_with_stack_ = 0;
    uint64_t sums_ = 0;
    uint64_t evidence_ = 0;
};

}  // namespace commtrail::analysis
