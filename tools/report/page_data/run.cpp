#include "tools/report/causes/wording.hpp"
#include "tools/report/page_data/overview.hpp"

namespace commtrail::page {

using namespace analysis;

void add_run(Pack& pack, Names& names, const Analysis& analysis) {
    const TimelineRecorder& timeline = *analysis.timeline;
    const Timeline& clock = analysis.definitions.timeline;
    const auto at = [&](Ticks time) { return clock.since_begin(time).value; };
    pack.json["ticksPerSecond"] = clock.ticks_per_second;
    pack.json["shown"] = {at(timeline.shown.from), at(timeline.shown.to)};
    pack.json["lanesShown"] = timeline.lanes_shown;
    for (const LocationId id : timeline.lanes) {
        const Location& location = analysis.definitions.locations[id];
        pack.column("lanes.rank").add_next(raw(location.rank));
        pack.column("lanes.thread").add(location.thread);
    }

    pack.json["pathGrain"] = analysis.critical_path.grain.value;
    for (const Stretch& stretch : analysis.critical_path.stretches) {
        pack.column("path.lane").add_count(timeline.lane_of(stretch.location));
        pack.column("path.begin").add_next(static_cast<int64_t>(at(stretch.begin)));
        pack.column("path.length").add_difference(stretch.end, stretch.begin);
    }

    const StepTimes& steps = analysis.step_times;
    for (const Ticks end : steps.ends) pack.column("steps.end").add_next(static_cast<int64_t>(at(end)));
    if (steps.ends.empty()) return;
    pack.json["steps"] = {{"marker", names.of(report::call_name(analysis, steps.marker))},
                          {"lane", timeline.lane_of(steps.location)},
                          {"calls", steps.calls_in_step},
                          {"stride", steps.stride}};
}

}  // namespace commtrail::page
