#include "tools/analysis/totals/activities.hpp"

namespace commtrail::analysis {

Activity activity_of(SampleKind kind) {
    switch (kind) {
        case SampleKind::waiting_for_cpu: return Activity::descheduled;
        case SampleKind::asleep: return Activity::sleep;
        case SampleKind::in_io: return Activity::io;
        default: return Activity::computation;
    }
}

Activities::Activities(const Analysis& analysis) : analysis_(analysis) {
    for (const UnfinishedCall& call : analysis.unfinished) unfinished_[call.row] += call.length();
    Ticks descheduled;
    Ticks slow;
    for (const Row* row : analysis.all_rows) {
        if (!is_slow_for_its_data(*row)) continue;
        descheduled += descheduled_in_call(*row);
        slow += beyond_waiting(*row);
    }
    // A rank without a CPU holds up its partner as well.
    stalled_share_ = std::min(1.0, 2 * ratio(descheduled, slow));
}

bool Activities::sleeps_while_threads_work(std::span<const SampleSum> sums) {
    Ticks asleep;
    Ticks working;
    for (const SampleSum& sum : sums) {
        if (sum.part == Part::other_thread) working += sum.time;
        if (sum.part == Part::stretch && sum.kind == SampleKind::asleep) asleep += sum.time;
    }
    return working * 2 > asleep;
}

ActivityTimes Activities::in_stretch(const Row& row) const {
    ActivityTimes times;
    Ticks sampled;
    for_each_sample(row, [&](Activity activity, const SampleSum& sum) {
        times[activity] += sum.time;
        sampled += sum.time;
    });
    Ticks rest = row.stretch;
    for (const Activity activity : {Activity::descheduled, Activity::sleep, Activity::io}) {
        times[activity] = std::min(rest, scaled(row.stretch, ratio(times[activity], sampled)));
        rest = rest - times[activity];
    }
    times[Activity::computation] = rest;
    return times;
}

Ticks Activities::beyond_waiting(const Row& row) const {
    if (row.kind == FunctionKind::user || bounds_run(row.kind)) return {};
    const auto unfinished = unfinished_.find(row.id);
    return without(row.time, row.waiting + (unfinished == unfinished_.end() ? Ticks{} : unfinished->second));
}

Ticks Activities::descheduled_in_call(const Row& row) const {
    Ticks time;
    for (const SampleSum& sum : analysis_.samples.of(row.id)) {
        if (sum.part == Part::call && sum.kind == SampleKind::waiting_for_cpu) time += sum.time;
    }
    return time;
}

bool Activities::is_slow_for_its_data(const Row& row) const {
    return !is_io(row.kind) && row.moved() <= small * row.calls &&
           analysis_.definitions.timeline.seconds(beyond_waiting(row)) > quick_seconds * static_cast<double>(row.calls);
}

Ticks Activities::stalled(const Row& row) const {
    // A transfer goes on only while both sides have a CPU.
    const double running = 1 - std::min(1.0, ratio(descheduled_in_call(row), row.time));
    const double share = is_slow_for_its_data(row) ? stalled_share_ : 1 - running * running;
    return scaled(beyond_waiting(row), share);
}

}  // namespace commtrail::analysis
