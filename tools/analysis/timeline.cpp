#include "tools/analysis/timeline.hpp"

namespace commtrail::analysis {

TimelineRecorder::TimelineRecorder(const Definitions& definitions, const Scope& scope)
    : shown{scope.clamp(definitions.timeline.begin), scope.clamp(definitions.timeline.end)} {
    constexpr size_t most_cells = size_t{1} << 20;
    shown.to = std::max(shown.to, shown.from + Ticks{1});
    definitions.locations.for_each([&](LocationId id, const Location& location) {
        lane_of.push_back(scope.includes(location.rank) ? static_cast<int32_t>(lanes.size()) : -1);
        if (lane_of.back() >= 0) lanes.push_back(id);
    });
    columns = std::clamp<size_t>(most_cells / std::max<size_t>(lanes.size(), 1), 1, 8192);
    column_width = {(shown.to - shown.from).value / columns + 1};
    grid.resize(lanes.size() * columns);
}

void TimelineRecorder::paint(LocationId location, Ticks begin, Ticks end, Ticks Cell::*what) {
    Ticks at = shown.clamp(begin) - shown.from;
    const Ticks until = shown.clamp(end) - shown.from;
    if (at >= until) return;
    Cell* row = &grid[static_cast<size_t>(lane_of[raw(location)]) * columns];
    for (size_t column = at.value / column_width.value; at < until; ++column) {
        const Ticks edge = std::min(column_width * (column + 1), until);
        row[column].*what += edge - std::exchange(at, edge);
    }
}

void TimelineRecorder::add_call(const Stretch& call, ContextId context, Ticks waiting_since, Ticks waited_until) {
    if (waited_until == waiting_since) waited_until = waiting_since = call.begin;
    if (lane_of[raw(call.location)] < 0 || !shown.touches(waiting_since, call.end)) return;
    paint(call.location, call.begin, call.end, &Cell::mpi);
    paint(call.location, waiting_since, waited_until, &Cell::waiting);
    calls.offer({call, context, 0, waiting_since, waited_until});
}

void TimelineRecorder::add_region(const Stretch& region, ContextId context, uint32_t depth) {
    if (lane_of[raw(region.location)] < 0 || !shown.touches(region.begin, region.end)) return;
    regions.offer({region, context, depth, region.begin, region.begin});
}

void TimelineRecorder::add_message(const Arrow& arrow) {
    if (lane_of[raw(arrow.from)] < 0 || lane_of[raw(arrow.to)] < 0) return;
    if (shown.touches(arrow.sent, arrow.received)) messages.offer(arrow);
}

void TimelineRecorder::finish() {
    calls.trim();
    regions.trim();
    messages.trim();
}

}  // namespace commtrail::analysis
