#include "tools/analysis/schedule.hpp"

namespace commtrail::analysis {
namespace {

/// Ranks that never wait for each other have separate paths, so the limit depends on their number.
size_t stretches_per_path(size_t locations) { return std::clamp<size_t>((1U << 20) / (locations + 1), 1024, 16384); }

}  // namespace

Schedule::Schedule(const Scope& scope, size_t locations, bool keep_stretches)
    : scope_(scope),
      paths_(keep_stretches ? stretches_per_path(locations) : 0),
      lanes_(locations),
      longest_backlog_(std::max<size_t>(1U << 17, 48 * locations)) {}

CallRef Schedule::open(LocationId location, const RowHandle& handle, Ticks enter) {
    CallRef call = calls_.make();
    call->location = location;
    call->row = handle.row;
    call->context = handle.context;
    call->kind = handle.kind;
    call->enter = call->waiting_since = enter;
    call->leave = {UINT64_MAX};
    Lane& lane = lanes_[raw(location)];
    if (lane.first == nullptr) {
        lane.first = &*call;
        start(*call, lane);
    } else {
        lane.last->next = &*call;
    }
    lane.last = &*call;
    return call;
}

void Schedule::end_run(Call& call) {
    call.ends_run = true;
    if (call.stage == Call::Stage::queued) return;
    lanes_[raw(call.location)].ideal_end = call.ideal_enter;
    lanes_[raw(call.location)].path_to_end = call.path;
}

void Schedule::start(Call& call, Lane& lane) {
    const Ticks enter = scope_.clamp(call.enter);
    if (!std::exchange(lane.begun, true)) lane.ideal = lane.segment.begin = lane.segment.call_end = enter;
    lane.segment.location = call.location;
    lane.segment.next_call = call.row;
    lane.segment.end = enter;
    call.ideal_enter = lane.ideal + (enter - lane.segment.call_end);
    call.path = paths_.extend(std::move(lane.path), lane.segment);
    call.stage = Call::Stage::started;
    if (call.ends_run) end_run(call);
}

void Schedule::close(CallRef call) {
    if (call->stage != Call::Stage::started || !try_to_finish(*call, 0)) closed_.push_back(std::move(call));
    drain(longest_backlog_);
}

void Schedule::finish() { drain(0); }

/// If more than `backlog` calls are open, the oldest is finished with the causes known so far. Otherwise a message that
/// nobody receives would keep all later calls in memory.
void Schedule::drain(size_t backlog) {
    for (; !closed_.empty(); closed_.pop_front()) {
        forcing_ = closed_.size() > backlog;
        if (closed_.front()->stage != Call::Stage::finished && !try_to_finish(*closed_.front(), 0)) break;
    }
    forcing_ = false;
}

/// Starts `call` if it is still queued, which happens where times are equal or clocks disagree. False means: try later.
/// A cycle of dependences, which only a flawed trace has, leaves the call queued.
bool Schedule::catch_up(Call& call, size_t depth) {
    constexpr size_t deepest = 8192;
    if (call.stage != Call::Stage::queued || depth > deepest) return true;
    if (call.location == LocationId::none) {
        call.stage = Call::Stage::finishing;
        const bool gathered = gather_inputs(call, depth);
        call.ideal_enter = call.ideal_inputs;
        call.stage = gathered ? Call::Stage::finished : Call::Stage::queued;
        return gathered;
    }
    while (call.stage == Call::Stage::queued) {
        Call& earlier = *lanes_[raw(call.location)].first;
        if (earlier.stage == Call::Stage::finishing) return true;
        if (!try_to_finish(earlier, depth)) return false;
    }
    return true;
}

bool Schedule::gather_inputs(Call& call, size_t depth) {
    for (; !call.inputs.empty(); call.inputs.pop_back()) {
        Call& input = *call.inputs.back();
        if (!catch_up(input, depth + 1)) return false;
        const bool known = input.stage == Call::Stage::finished ||
                           (input.stage != Call::Stage::queued && input.location != LocationId::none);
        if (known) call.ideal_inputs = std::max(call.ideal_inputs, input.ideal_enter);
    }
    return true;
}

bool Schedule::try_to_finish(Call& call, size_t depth) {
    if (!call.answered() && !forcing_) return false;
    call.stage = Call::Stage::finishing;
    if (!gather_inputs(call, depth)) {
        call.stage = Call::Stage::started;
        return false;
    }

    Lane& lane = lanes_[raw(call.location)];
    const Ticks leave = scope_.clamp(call.leave);
    Ticks ideal = without(call.ideal_enter, call.spun);
    if (is_io(call.kind)) ideal += scope_.overlap(call.enter, call.leave);  // An ideal network does not speed up I/O.
    lane.ideal = std::min(std::max(ideal, call.ideal_inputs), leave);

    const Call* origin = &call;
    for (const Call::Cause* cause : {&call.needed, &call.awaited}) {
        if (!cause->call || cause->call->stage == Call::Stage::queued) continue;
        if (origin == &call || cause->call->enter > origin->enter) origin = &*cause->call;
    }
    lane.path = origin->path;
    lane.segment.call = call.row;
    lane.segment.begin = std::min(scope_.clamp(origin->enter), leave);
    lane.segment.call_end = leave;
    if (call.starts_run) {
        lane.path = {};
        lane.ideal = lane.segment.begin = leave;
    }

    call.stage = Call::Stage::finished;
    if (call.answered()) call.forget_causes();
    lane.first = call.next;
    if (lane.first != nullptr) start(*lane.first, lane);
    return true;
}

}  // namespace commtrail::analysis
