#include "tools/analysis/schedule.hpp"

namespace commtrail::analysis {
namespace {

/// Ranks that never wait for each other have separate paths, so the limit depends on their number.
size_t stretches_per_path(size_t locations) { return std::clamp<size_t>((1U << 20) / (locations + 1), 1024, 16384); }

}  // namespace

Schedule::Schedule(Analysis& analysis)
    : scope_(analysis.scope),
      profile_(analysis.profile),
      log_(analysis.schedule),
      origins_(analysis.definitions, analysis.scope, analysis.charges,
               analysis.timeline ? &*analysis.timeline : nullptr),
      paths_(analysis.timeline ? stretches_per_path(analysis.definitions.locations.size()) : 0),
      lanes_(analysis.definitions.locations.size()),
      longest_backlog_(std::max<size_t>(1U << 17, 48 * lanes_.size())) {}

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
    if (!std::exchange(lane.begun, true)) {
        lane.left = call.enter;
        lane.ideal = lane.segment.begin = lane.segment.call_end = enter;
    }
    if (!lane.ended && lane.left <= scope_.to && call.leave >= scope_.from)
        call.step = log_.enter(call.location, call.row, enter);
    origins_.started(call, lane.left);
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
        if (!start_inputs(call, depth)) {
            call.stage = Call::Stage::queued;
            return false;
        }
        call.enter = {};
        for (const CallRef& input : call.inputs) call.enter = std::max(call.enter, input->enter);
        const bool is_logged = scope_.contains(call.enter);
        call.ideal_enter = take_inputs(call, is_logged);
        if (is_logged) call.step = log_.join(call.enter);
        call.stage = Call::Stage::finished;
        return true;
    }
    while (call.stage == Call::Stage::queued) {
        Call& earlier = *lanes_[raw(call.location)].first;
        if (earlier.stage == Call::Stage::finishing) return true;
        if (!try_to_finish(earlier, depth)) return false;
    }
    return true;
}

bool Schedule::start_inputs(Call& call, size_t depth) {
    for (; call.inputs_started < call.inputs.size(); ++call.inputs_started) {
        if (!catch_up(*call.inputs[call.inputs_started], depth + 1)) return false;
    }
    return true;
}

/// Returns the latest of their ideal entries.
Ticks Schedule::take_inputs(Call& call, bool is_logged) {
    Ticks ideal;
    for (const CallRef& input : call.inputs) {
        const bool known = input->stage == Call::Stage::finished ||
                           (input->stage != Call::Stage::queued && input->location != LocationId::none);
        if (known) ideal = std::max(ideal, input->ideal_enter);
        if (known && is_logged) log_.depend_on(input->step);
    }
    call.inputs.clear();
    return ideal;
}

bool Schedule::try_to_finish(Call& call, size_t depth) {
    if (!call.answered() && !forcing_) return false;
    call.stage = Call::Stage::finishing;
    if (!start_inputs(call, depth)) {
        call.stage = Call::Stage::started;
        return false;
    }

    Lane& lane = lanes_[raw(call.location)];
    const Ticks leave = scope_.clamp(call.leave);
    Ticks ideal = without(call.ideal_enter, call.spun);
    if (is_io(call.kind)) ideal += scope_.overlap(call.enter, call.leave);  // An ideal network does not speed up I/O.
    const bool is_logged = call.step != ScheduleLog::StepId::none && !call.ends_run && call.leave >= scope_.from;
    if (is_logged && call.waiting_since < call.enter && (call.needed.call || call.awaited.call))
        log_.spin(call.location, scope_.clamp(call.waiting_since));
    lane.ideal = std::min(std::max(ideal, take_inputs(call, is_logged)), leave);
    if (is_logged) log_.leave(call.location, leave);
    Row& row = profile_[call.row];
    const Ticks works_from = scope_.clamp(std::max(call.enter, origins_.finished(call)));
    if (without(leave, works_from) > row.longest_work) {
        row.longest_work = leave - works_from;
        row.longest_work_begin = works_from;
    }
    if (!lane.ended && !call.starts_run) row.stretch += scope_.overlap(lane.left, call.enter);
    lane.ended = lane.ended || call.ends_run;
    lane.left = call.leave;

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
