#include "tools/analysis/totals/function_times.hpp"

namespace commtrail::analysis {
namespace {

constexpr uint64_t least_evidence = 3;
constexpr double most_of_it = 0.6;

}  // namespace

void FunctionTimes::add(const SampleSum& sum, double weight) {
    const double time = static_cast<double>(sum.time.value) * weight;
    // The time that the kernel spends for I/O has no stack, but belongs with the I/O that has one.
    if (sum.site != SiteId::none || sum.kind != SampleKind::in_io) time_ += time;
    if (sum.site == SiteId::none) return;
    time_with_stack_ += time;
    // A running thread is seen at one of many places, and a blocked thread where it stays.
    if (weight > 0) evidence_ += sum.kind == SampleKind::running ? sum.count : least_evidence;
    ++sums_;
    double depth = 0;
    for (SiteId site = sum.site; site != SiteId::none; site = frames_->caller(site)) {
        if (frames_->is_runtime(site)) continue;
        Function& function = functions_[frames_->function(site)];
        if (std::exchange(function.last_sum, sums_) == sums_) continue;
        function.time += time;
        if (weight <= 0) continue;
        function.added += time;
        function.depth_times += time * depth++;
        if (time > function.frame_time) std::tie(function.frame, function.frame_time) = std::tie(site, time);
    }
}

FunctionTimes::Main FunctionTimes::main_function() const {
    if (evidence_ < least_evidence || time_with_stack_ <= 0 || time_with_stack_ < time_ * (1 - most_of_it)) return {};
    const auto depth = [](const Function& function) {
        return std::pair(function.depth_times / function.added, function.frame);
    };
    const Function* innermost = nullptr;
    for (const auto& [id, function] : functions_) {
        if (function.time < time_with_stack_ * most_of_it) continue;
        if (innermost == nullptr || depth(function) < depth(*innermost)) innermost = &function;
    }
    return innermost == nullptr ? Main{} : Main{innermost->frame, 1 - innermost->time / innermost->added};
}

}  // namespace commtrail::analysis
