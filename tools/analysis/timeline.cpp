#include "tools/analysis/timeline.hpp"

#include <numeric>

namespace commtrail::analysis {
namespace {

Scope within_trace(const Definitions& definitions, const Scope& scope) {
    const Ticks from = scope.clamp(definitions.timeline.begin);
    return {from, std::max(scope.clamp(definitions.timeline.end), from + Ticks{1})};
}

/// A window is of use only if it has a series of calls on each location.
size_t periods_for(const Definitions& definitions, const Scope& scope, size_t most_calls) {
    constexpr size_t series = 64;
    const auto lanes = std::count_if(definitions.locations.begin(), definitions.locations.end(),
                                     [&](const Location& location) { return scope.includes(location.rank); });
    return std::clamp<size_t>(most_calls / series / (static_cast<size_t>(lanes) + 1), 4, 256);
}

}  // namespace

DetailWindows::DetailWindows(Ticks from, Ticks to, size_t periods)
    : from_(from), period_{(to - from).value / periods + 1}, ends_(periods, Ticks{UINT64_MAX}) {}

void DetailWindows::narrow(std::vector<std::vector<Ticks>> begins, size_t most) {
    // What a quiet period does not need is shared among the others.
    std::vector<size_t> order(periods());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](size_t a, size_t b) { return begins[a].size() < begins[b].size(); });
    size_t periods_left = periods();
    for (const size_t period : order) {
        std::vector<Ticks>& times = begins[period];
        const size_t share = most / periods_left--;
        most -= std::min(share, times.size());
        if (times.size() <= share) continue;
        const auto first_dropped = times.begin() + static_cast<ptrdiff_t>(share);
        std::nth_element(times.begin(), first_dropped, times.end());
        ends_[period] = std::max(*first_dropped, begin(period));
        are_whole_ = false;
    }
}

TimelineRecorder::TimelineRecorder(const Definitions& definitions, const Scope& scope, size_t most)
    : shown(within_trace(definitions, scope)),
      windows(shown.from, shown.to, periods_for(definitions, scope, most)),
      waits(windows, most),
      messages(windows, most + most / 2),
      lane_of_(definitions.locations.size()) {
    constexpr size_t most_cells = size_t{1} << 20;
    for (const bool in_scope : {true, false}) {
        definitions.locations.for_each([&](LocationId id, const Location& location) {
            if (scope.includes(location.rank) != in_scope) return;
            lane_of_[raw(id)] = static_cast<uint32_t>(lanes.size());
            lanes.push_back(id);
        });
        if (in_scope) lanes_shown = lanes.size();
    }
    columns = std::clamp<size_t>(most_cells / std::max<size_t>(lanes_shown, 1), 1, 16384);
    column_width = {(shown.to - shown.from).value / columns + 1};
    grid.resize(lanes_shown * columns);
    last_returns.resize(lanes_shown);
}

void TimelineRecorder::paint(LocationId location, Ticks begin, Ticks end, Ticks Cell::*what) {
    Ticks at = shown.clamp(begin) - shown.from;
    const Ticks until = shown.clamp(end) - shown.from;
    if (at >= until) return;
    Cell* row = &grid[lane_of(location) * columns];
    for (size_t column = at.value / column_width.value; at < until; ++column) {
        const Ticks edge = std::min(column_width * (column + 1), until);
        row[column].*what += edge - std::exchange(at, edge);
    }
}

void TimelineRecorder::add_call(const Stretch& call, ContextId /*context*/, Ticks waiting_since, Ticks waited_until) {
    if (!shows(call.location)) return;
    Ticks& last = last_returns[lane_of(call.location)];
    if (call.begin <= shown.to) last = std::max(last, call.end);
    paint(call.location, call.begin, call.end, &Cell::mpi);
    paint(call.location, waiting_since, waited_until, &Cell::waiting);
}

void TimelineRecorder::add_message(const Message<CallRef>& message) {
    const Moment<CallRef>& sent = message.sent;
    const Moment<CallRef>& received = message.received;
    if ((!shows(sent.location) && !shows(received.location)) || !shown.touches(sent.time, received.time)) return;
    const Ticks arrival = shown.clamp(received.time);
    messages.offer({arrival,
                    arrival,
                    {sent.location, sent.note->enter},
                    {received.location, received.note->enter},
                    message.comm,
                    message.tag,
                    message.bytes_sent});
}

void TimelineRecorder::add_wait(const Call& call, const Call::Cause& cause, const Stretch& wait, const Stretch& origin,
                                OriginKind kind) {
    if (wait.begin >= wait.end || !shows(wait.location) || !shown.touches(wait.begin, wait.end)) return;
    waits.offer({wait.begin,
                 wait.end,
                 {call.location, call.enter},
                 {cause.call->location, cause.call->enter},
                 origin,
                 bounds_run(call.kind) ? WaitKind::init_finalize : cause.kind,
                 kind});
}

/// Where the partner was late because it waited too, the origin is that of its wait.
void TimelineRecorder::follow_origins() {
    WordPairMap<const Wait*> earlier;
    for (const Wait& wait : waits.items()) {
        if (wait.origin_kind == OriginKind::wait) earlier[{raw(wait.origin.location), wait.origin.end.value}] = nullptr;
    }
    for (Wait& wait : waits.items()) {
        if (wait.origin_kind == OriginKind::wait) {
            if (const Wait* before = earlier[{raw(wait.origin.location), wait.origin.end.value}])
                std::tie(wait.origin, wait.origin_kind) = std::tie(before->origin, before->origin_kind);
        }
        const auto asked = earlier.find({raw(wait.call.location), wait.end.value});
        if (asked != earlier.end()) asked.value() = &wait;
    }
}

void TimelineRecorder::finish() {
    follow_origins();
    waits.thin();
    messages.thin();
}

}  // namespace commtrail::analysis
