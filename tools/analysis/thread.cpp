#include "tools/analysis/thread.hpp"

#include "tools/analysis/rma_waits.hpp"

namespace commtrail::analysis {

static uint64_t bit_of(RegionId region) { return uint64_t{1} << raw(region) % 64; }

RowRef Thread::end_row_ref() const {
    return context_.analysis.profile.row_ref(location_, RegionId::none, SiteId::none, region_);
}

void Thread::begin() {
    run_.has_events = true;
    run_.begin = scope().clamp(now_);
    left_mpi_ = now_;
    open_border(end_row_ref());
    close_call();
}

void Thread::end() {
    if (!run_.has_events) return;
    while (!calls_.empty()) leave({.unfinished = true});
    if (!running_) return;
    open_border(end_row_ref());
    end_run();
    close_call();
}

void Thread::end_run() {
    running_ = false;
    run_end_ = now_;
    run_.end = scope().clamp(now_);
    context_.schedule.end_run(*call_);
}

void Thread::open_call(const RowRef& row_ref) {
    if (polls_.unscheduled > Ticks{}) schedule_polls();
    call_ = context_.schedule.open(location_, row_ref, now_);
    eventful_ = false;
}

void Thread::open_border(const RowRef& row_ref) {
    open_call(row_ref);
    polls_ = {};
}

void Thread::close_call() {
    call_->leave = now_;
    if (context_.rma != nullptr) context_.rma->left(*call_);
    call_->closed = true;
    if (call_->answered()) context_.counter.count(*call_);
    context_.schedule.close(std::move(call_));
}

void Thread::enter(const event::Enter& enter) {
    Profile& profile = context_.analysis.profile;
    const RowRef row_ref = profile.row_ref(location_, enter.region, enter.site, region_);
    __builtin_prefetch(&profile[row_ref.row]);
    const FunctionKind kind = row_ref.kind;
    const bool owns_call = !call_ && kind != FunctionKind::user && enter.polls == 0;
    static_cast<Sums&>(calls_.enter(now_, enter)) = {row_ref, region_, owns_call, mpi_, open_regions_};
    if (kind == FunctionKind::user) {
        region_ = profile.places[row_ref.place].region;
        open_regions_ |= bit_of(region_);
        if (call_) return;
        open_border(row_ref);
        close_call();
    } else if (owns_call) {
        open_call(row_ref);
        const RunBounds::Bound bound = bounds_.add(kind);
        call_->starts_run = bound == RunBounds::Bound::start;
        return_to_mpi();
        if (bound == RunBounds::Bound::end && running_) end_run();
        // A loop that does little but poll is waiting, if the call that ends it proves to have a late partner.
        constexpr uint64_t tight = 3;
        if (polls_.busy > Ticks{} && polls_.busy * tight >= now_ - polls_.begin) {
            call_->waiting_since = polls_.begin;
            call_->idle_share = static_cast<float>(1 - std::min(1.0, ratio(polls_.busy, now_ - polls_.begin)));
        }
    } else if (!call_) {
        // The first of these polls may be what another rank's one-sided call has been waiting for.
        if (context_.rma != nullptr && polls_.busy == Ticks{}) open_call(row_ref);
        return_to_mpi();
        if (call_) close_call();
    }
}

void Thread::return_to_mpi() {
    if (running_ && !(call_ && call_->starts_run)) calls_.innermost().computation = scope().overlap(left_mpi_, now_);
    if (context_.rma != nullptr && call_) context_.rma->entered(call_, left_mpi_);
}

void Thread::leave(const event::Leave& leave) {
    if (calls_.empty()) return;
    const Frame& frame = calls_.leave(now_, leave.unfinished);
    Row& sums = row(frame.row_ref.row);
    Ticks time = scope().overlap(frame.begin, now_);
    if (time > sums.longest) {
        sums.longest = time;
        sums.longest_begin = scope().clamp(frame.begin);
    }
    if (frame.polls > 0) {
        time = leave_polls(frame, time);
    } else {
        sums.calls += scope().touches(frame.begin, now_);
    }
    sums.time += without(time, frame.inside);
    sums.computation += frame.computation;
    sums.sent += frame.sent;
    sums.received += frame.received;
    if (frame.kind == FunctionKind::user) {
        leave_region(frame, time);
    } else if (frame.owns_call) {
        leave_call(frame, time);
    }
    if (!calls_.empty()) calls_.innermost().inside += time;
}

bool Thread::is_recursive(const Frame& frame) const {
    const auto is_inside = [&](const Frame& open) { return open.enclosing == region_; };
    return (frame.open_regions & bit_of(region_)) != 0 &&
           (is_inside(frame) || std::any_of(calls_.frames().rbegin(), calls_.frames().rend(), is_inside));
}

void Thread::leave_region(const Frame& frame, Ticks time) {
    Row& sums = row(frame.row_ref.row);
    open_regions_ = frame.open_regions;
    if (!is_recursive(frame)) {
        sums.inclusive += time;
        sums.mpi_inside += mpi_ - frame.mpi_before;
    }
    if (auto& timeline = context_.analysis.timeline) {
        timeline->add_region({location_, frame.begin, now_}, frame.row_ref.place,
                             static_cast<uint32_t>(calls_.frames().size()));
    }
    if (!call_) {
        open_border(end_row_ref());
        close_call();
    }
    region_ = frame.enclosing;
}

void Thread::leave_call(const Frame& frame, Ticks time) {
    const FunctionKind kind = call_->kind;
    const bool counts = scope().touches(frame.begin, now_);
    mpi_ += time;
    left_mpi_ = now_;
    if (running_) run_.mpi += time;
    if (running_ && call_->starts_run) run_ = {.begin = scope().clamp(now_), .has_events = true};
    if (call_->object != nullptr && counts) {
        ++call_->object->calls;
        call_->object->time += time;
    }
    if (frame.unfinished && counts && chosen_) {
        context_.analysis.unfinished.push_back(
            {{location_, scope().clamp(frame.begin), scope().clamp(now_)}, frame.row_ref.place});
    }

    // Other tracers record each poll as a call in which nothing happens, and do not tell whether a probe succeeds.
    const auto fruitless = [&](Ticks busy) {
        row(frame.row_ref.row).fruitless_polls += counts;
        row(frame.row_ref.row).polling += busy;
    };
    if (!eventful_ && is_poll(kind)) {
        if (is_test(kind) || polls_.unsure == frame.row_ref.row) fruitless(is_test(kind) ? time : polls_.unsure_time);
        polls_.unsure = frame.row_ref.row;
        polls_.unsure_time = time;
        add_polls(frame.begin, now_ - frame.begin);
    } else if (polls_.busy > Ticks{}) {
        polls_ = {};
    }
    close_call();
}

/// Returns the time in MPI. Polls are taken to be spread evenly over their record.
Ticks Thread::leave_polls(const Frame& frame, Ticks time) {
    const double share = now_ == frame.begin ? scope().contains(now_) : ratio(time, now_ - frame.begin);
    const uint64_t polls = scaled(Ticks{frame.polls}, share).value;
    const Ticks busy = scaled(frame.busy, share);
    Row& sums = row(frame.row_ref.row);
    sums.calls += polls;
    sums.fruitless_polls += polls;
    sums.polling += busy;
    if (call_) return busy;
    mpi_ += busy;
    polls_.owed += busy;
    const Ticks paid = std::min(polls_.owed, time);
    polls_.owed = polls_.owed - paid;
    sums.computation += time - paid;
    left_mpi_ = now_;
    if (running_) run_.mpi += busy;
    if (polls_.unscheduled == Ticks{}) polls_.unscheduled_begin = frame.begin;
    add_polls(frame.begin, frame.busy);
    polls_.unscheduled += frame.busy;
    polls_.row_ref = frame.row_ref;
    return busy;
}

void Thread::add_polls(Ticks begin, Ticks busy) {
    if (polls_.busy == Ticks{}) polls_.begin = begin;
    polls_.busy += busy;
    polls_.end = now_;
}

/// One call at the end of the polls stands for all their time in MPI.
void Thread::schedule_polls() {
    const Ticks busy = std::min(std::exchange(polls_.unscheduled, {}), polls_.end - polls_.unscheduled_begin);
    CallRef polls = context_.schedule.open(location_, polls_.row_ref, polls_.end - busy);
    polls->leave = polls_.end;
    polls->closed = true;
    context_.counter.count(*polls);
    context_.schedule.close(std::move(polls));
}

void Thread::use(Traffic::Object object, uint32_t id, Bytes sent, Bytes received) {
    if (!chosen_ || bounds_run(call_->kind)) return;
    if (used_ == nullptr || used_->id != id || used_->object != object)
        used_ = &context_.analysis.traffic.usage(location_, object, id);
    Usage& usage = *used_;
    if (call_->object == nullptr) call_->object = &usage;
    if (!scope().contains(now_)) return;
    usage.sent += sent;
    usage.received += received;
    if (calls_.empty()) return;
    calls_.innermost().sent += sent;
    calls_.innermost().received += received;
}

}  // namespace commtrail::analysis
