#include "tools/analysis/thread.hpp"

#include "tools/analysis/rma_waits.hpp"

namespace commtrail::analysis {

static uint64_t bit_of(RegionId region) { return uint64_t{1} << raw(region) % 64; }

RowHandle Thread::end_row() const {
    return parts_.analysis.profile.row_of(location_, RegionId::none, SiteId::none, region_);
}

void Thread::begin() {
    run_.has_events = true;
    run_.begin = scope().clamp(now_);
    left_mpi_ = now_;
    open_border(end_row());
    close_call();
}

void Thread::end() {
    if (!run_.has_events) return;
    while (!calls_.empty()) leave({.unfinished = true});
    if (!running_) return;
    open_border(end_row());
    end_run();
    close_call();
}

void Thread::add(const event::Dropped& dropped) {
    if (call_) return;
    open_border(end_row());
    call_->starts_run = true;  // The time before is no stretch.
    close_call();
    left_mpi_ = now_;
    if (!parts_.analysis.has_totals) return;
    follows_dropped_ = true;
    run_.begin = without(now_, dropped.run);
    parts_.counted.add_dropped_run(location_, dropped.run);
}

void Thread::add(const event::CallTotals& all) {
    follows_dropped_ = false;
    dropped_row_ = RowId::none;
    if (all.region == RegionId::none || (all.dropped && !parts_.analysis.has_totals)) return;
    event::CallTotals totals = all;
    if (!totals.dropped) {
        if (now_ > counted_until_) counted_from_ = std::exchange(counted_until_, now_);
        // An edge of the scope cuts them as if they were spread evenly.
        const double share = now_ == counted_from_ ? scope().contains(now_)
                                                   : ratio(scope().overlap(counted_from_, now_), now_ - counted_from_);
        totals.calls = scaled(Ticks{all.calls}, share).value;
        totals.time = scaled(all.time, share);
    }
    Profile& profile = parts_.analysis.profile;
    const RegionId enclosing = totals.dropped ? profile.first_named_like(totals.enclosing) : region_;
    Row& sums = row(profile.row_of(location_, totals.region, totals.site, enclosing).row);
    sums.calls += totals.calls;
    sums.time += totals.time;
    if (sums.kind != FunctionKind::user && !bounds_run(sums.kind)) run_.mpi += totals.time;
    if (totals.dropped) {
        dropped_row_ = sums.id;
        if (starts_mpi(sums.kind) && totals.calls != 0) bounds_.add(sums.kind);
        return parts_.counted.add_dropped(sums, totals.time);
    }
    parts_.counted.add_local(location_, totals.site, totals.time);
    run_.counted += totals.time;
    mpi_ += totals.time;
    if (!call_ && !calls_.empty()) calls_.innermost().inside += totals.time;
}

void Thread::add(const event::Total& total) {
    const Ticks time{total.amount};
    if (std::exchange(follows_dropped_, false)) left_mpi_ = without(now_, time);
    if (dropped_row_ == RowId::none) return;
    Row& sums = row(dropped_row_);
    switch (total.measure) {
        case Measure::sent: sums.sent += Bytes{total.amount}; break;
        case Measure::received: sums.received += Bytes{total.amount}; break;
        case Measure::computation: sums.computation += time; break;
        case Measure::inclusive: sums.inclusive += time; break;
        case Measure::mpi_inside: sums.mpi_inside += time; break;
        case Measure::fruitless_polls: sums.fruitless_polls += total.amount; break;
        case Measure::polling: sums.polling += time; break;
        case Measure::in_gaps: parts_.counted.add_dropped_local(location_, time); break;
    }
}

void Thread::add_sample(const Sample& sample) {
    if (!run_.has_events || !running_ || (call_ && call_->starts_run)) return;
    RowId row = call_ ? call_->row : RowId::none;
    Part part = call_ ? Part::call : Part::stretch;
    if (!call_ && !calls_.empty() && calls_.innermost().polls > 0) {
        // The frames of MPI are left out, so a sample inside a poll has the site of that poll.
        row = calls_.innermost().handle.row;
        if (sample.site == calls_.innermost().site) part = Part::call;
    }
    has_unplaced_samples_ = has_unplaced_samples_ || row == RowId::none;
    parts_.analysis.samples.add(parts_.analysis.rank(location_), sample, row,
                                sample.thread == 0 ? part : Part::other_thread);
}

void Thread::place_samples(const RowHandle& handle) {
    if (!std::exchange(has_unplaced_samples_, false)) return;
    parts_.analysis.samples.place(parts_.analysis.rank(location_), starts_mpi(handle.kind) ? RowId::none : handle.row);
}

void Thread::end_run() {
    running_ = false;
    run_end_ = now_;
    run_.end = scope().clamp(now_);
    parts_.schedule.end_run(*call_);
}

void Thread::open_call(const RowHandle& handle) {
    if (polls_.unscheduled > Ticks{}) schedule_polls();
    call_ = parts_.schedule.open(location_, handle, now_);
    place_samples(handle);
    eventful_ = false;
}

void Thread::open_border(const RowHandle& handle) {
    open_call(handle);
    polls_ = {};
    counted_until_ = now_;
}

void Thread::close_call() {
    call_->leave = now_;
    if (parts_.rma != nullptr) parts_.rma->left(*call_);
    call_->closed = true;
    if (call_->answered()) parts_.counter.count(*call_);
    parts_.schedule.close(std::move(call_));
}

void Thread::enter(const event::Enter& enter) {
    Profile& profile = parts_.analysis.profile;
    const RowHandle handle = profile.row_of(location_, enter.region, enter.site, region_);
    __builtin_prefetch(&profile[handle.row]);
    const FunctionKind kind = handle.kind;
    const bool owns_call = !call_ && kind != FunctionKind::user && enter.polls == 0;
    static_cast<Sums&>(calls_.enter(now_, enter)) = {handle, region_, owns_call, mpi_, open_regions_};
    if (kind == FunctionKind::user) {
        region_ = profile.contexts[handle.context].region;
        open_regions_ |= bit_of(region_);
        if (call_) return;
        open_border(handle);
        close_call();
    } else if (owns_call) {
        open_call(handle);
        const RunBounds::Bound bound = bounds_.add(kind);
        call_->starts_run = bound == RunBounds::Bound::start;
        return_to_mpi();
        if (bound == RunBounds::Bound::end && running_) end_run();
        // A loop that mostly polls counts as waiting, if the call that ends it has a late partner.
        constexpr uint64_t tight = 3;
        if (polls_.busy > Ticks{} && polls_.busy * tight >= now_ - polls_.begin) {
            call_->waiting_since = polls_.begin;
            call_->idle_share = static_cast<float>(1 - std::min(1.0, ratio(polls_.busy, now_ - polls_.begin)));
        }
    } else if (!call_) {
        // The first of these polls may be what another rank's call has been waiting for.
        if (polls_.busy == Ticks{}) open_call(handle);
        if (polls_.unscheduled > Ticks{} && polls_.handle.row != handle.row) schedule_polls();
        place_samples(handle);
        return_to_mpi();
        if (call_) close_call();
    }
}

void Thread::return_to_mpi() {
    if (running_ && !(call_ && call_->starts_run)) calls_.innermost().computation = scope().overlap(left_mpi_, now_);
    if (!call_) return;
    parts_.absences.entered(call_, left_mpi_);
    if (parts_.rma != nullptr) parts_.rma->entered(call_);
}

void Thread::leave(const event::Leave& leave) {
    if (calls_.empty()) return;
    const Frame& frame = calls_.leave(now_, leave.unfinished);
    Row& sums = row(frame.handle.row);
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
    Row& sums = row(frame.handle.row);
    open_regions_ = frame.open_regions;
    if (!is_recursive(frame)) {
        sums.inclusive += time;
        sums.mpi_inside += mpi_ - frame.mpi_before;
    }
    if (!call_) {
        open_border(end_row());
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
    if (running_ && call_->starts_run) {
        run_ = {.begin = scope().clamp(now_), .has_events = true};
        counted_until_ = now_;
    }
    if (call_->object != nullptr && counts) {
        ++call_->object->calls;
        call_->object->time += time;
    }
    if (frame.unfinished && counts && chosen_) {
        parts_.analysis.unfinished.push_back(
            {{location_, scope().clamp(frame.begin), scope().clamp(now_)}, frame.handle.context, frame.handle.row});
    }
    if (counts_steps_ && counts && !is_poll(kind)) parts_.steps.add(row(frame.handle.row), now_);

    // Other tracers record each poll as a call in which nothing happens, and do not tell whether a probe succeeds.
    const auto fruitless = [&](Ticks busy) {
        row(frame.handle.row).fruitless_polls += counts;
        row(frame.handle.row).polling += busy;
    };
    if (!eventful_ && is_poll(kind)) {
        if (is_test(kind) || polls_.unsure == frame.handle.row) fruitless(is_test(kind) ? time : polls_.unsure_time);
        polls_.unsure = frame.handle.row;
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
    Row& sums = row(frame.handle.row);
    sums.calls += polls;
    sums.fruitless_polls += polls;
    sums.polling += busy;
    if (call_) return busy;
    mpi_ += busy;
    polls_.carried += busy;
    const Ticks fitted = std::min(polls_.carried, time);
    polls_.carried = polls_.carried - fitted;
    sums.computation += time - fitted;
    left_mpi_ = now_;
    if (running_) run_.mpi += busy;
    if (polls_.unscheduled == Ticks{}) polls_.unscheduled_begin = frame.begin;
    add_polls(frame.begin, frame.busy);
    polls_.unscheduled += frame.busy;
    polls_.handle = frame.handle;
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
    CallRef polls = parts_.schedule.open(location_, polls_.handle, polls_.end - busy);
    polls->leave = polls_.end;
    polls->closed = true;
    parts_.counter.count(*polls);
    parts_.schedule.close(std::move(polls));
}

void Thread::use(Traffic::Object object, uint32_t id, Bytes sent, Bytes received) {
    if (!chosen_ || bounds_run(call_->kind)) return;
    if (used_ == nullptr || used_->id != id || used_->object != object)
        used_ = &parts_.analysis.traffic.usage(location_, object, id);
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
