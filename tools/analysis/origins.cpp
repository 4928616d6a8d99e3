#include "tools/analysis/origins.hpp"

namespace commtrail::analysis {

/// A full history keeps its newest spans, and of the others those that are long for their age.
void Origins::remember(Lane& lane, const Span& span) {
    constexpr ptrdiff_t most = 32;
    constexpr ptrdiff_t newest = 12;
    constexpr ptrdiff_t most_older = 10;
    constexpr uint64_t most_age_for_length = 16;
    if (span.end <= span.begin) return;
    std::vector<Span>& history = lane.history;
    if (std::ssize(history) == most) {
        const auto kept = std::remove_if(history.begin(), history.end() - newest, [&](const Span& old) {
            return (old.end - old.begin) * most_age_for_length < span.begin - old.end;
        });
        history.erase(kept, history.end() - newest);
        if (std::ssize(history) > newest + most_older)
            history.erase(history.begin(), history.end() - newest - most_older);
    }
    history.push_back(span);
}

void Origins::started(const Call& call, Ticks since) {
    remember(lanes_[raw(call.location)], {since, call.enter, call.row, call.context});
}

Ticks Origins::finished(const Call& call) {
    Lane& lane = lanes_[raw(call.location)];
    if (call.starts_run) {
        lane.history.clear();
        return call.enter;
    }
    const Ticks waited_until = call.for_each_wait([&](const Call::Cause& cause, const Stretch& wait) {
        // A loop of polls has proved to be part of the wait.
        while (!lane.history.empty() && lane.history.back().begin >= wait.begin) lane.history.pop_back();
        remember(lane, trace_back(call, cause, wait));
        lane.meeting(cause.call->location) = {cause.call->location, wait.end};
        if (cause.kind == WaitKind::collective) lane.met_all = wait.end;
    });
    remember(lane, {std::max(call.enter, waited_until), call.leave, call.row, call.context, true});
    return waited_until;
}

Ticks Origins::last_met(const Stretch& wait, LocationId partner) {
    Ticks time = lanes_[raw(wait.location)].met_all;
    for (const auto& [one, other] : {std::pair(wait.location, partner), std::pair(partner, wait.location)}) {
        const Meeting& meeting = lanes_[raw(one)].meeting(other);
        if (meeting.with == other && meeting.time <= wait.begin) time = std::max(time, meeting.time);
    }
    return time;
}

/// Fills `excess_` with what `partner` has spent, less what the waiting location has if `compares`. Returns the sum.
Ticks Origins::find_excess(const Stretch& wait, LocationId partner, Ticks since, Ticks negligible, bool compares) {
    const auto for_each_span = [&](LocationId location, Ticks until, auto&& visit) {
        const std::vector<Span>& history = lanes_[raw(location)].history;
        for (auto span = history.rbegin(); span != history.rend() && span->end > since; ++span) {
            const Ticks time = without(std::min(span->end, until), std::max(span->begin, since));
            if (time <= negligible) continue;
            const auto is_alike = [key = span->key()](const Excess& each) { return each.key == key; };
            visit(*span, time, std::find_if(excess_.begin(), excess_.end(), is_alike));
        }
    };
    excess_.clear();
    for_each_span(partner, wait.end, [&](const Span& span, Ticks time, auto alike) {
        if (alike == excess_.end()) return excess_.push_back({span.key(), &span, time});
        alike->time += time;
        if (span.end - span.begin > alike->span->end - alike->span->begin) alike->span = &span;
    });
    if (compares && excess_.size() > 1) {
        for_each_span(wait.location, wait.begin, [&](const Span&, Ticks time, auto alike) {
            if (alike != excess_.end()) alike->time = without(alike->time, time);
        });
    }
    Ticks sum;
    for (const Excess& each : excess_) sum += each.time;
    return sum;
}

/// Charges the wait, and returns it as a span.
Origins::Span Origins::trace_back(const Call& call, const Call::Cause& cause, const Stretch& wait) {
    constexpr uint64_t negligible_part = 32;
    const LocationId partner = cause.call->location;
    const Ticks since = last_met(wait, partner);
    Ticks excess = find_excess(wait, partner, since, Ticks{wait.length().value / negligible_part}, true);
    // The history has only a part of a long series of short calls. That part must stand for the rest.
    if (excess * 2 < wait.length()) excess = find_excess(wait, partner, since, {}, false);

    Span result{wait.begin, wait.end, RowId::none, ContextId::none, false, true};
    const Stretch counted{wait.location, scope_.clamp(wait.begin), scope_.clamp(wait.end)};
    Ticks left = scope_.includes(definitions_.locations[wait.location].rank) ? counted.length() : Ticks{};
    Ticks most;
    for (const Excess& each : excess_) {
        const Span& span = *each.span;
        if (each.time > most) std::tie(most, result.row, result.in_call) = std::tie(each.time, span.row, span.in_call);
        const Ticks share = each.time == excess ? left : std::min(left, scaled(left, ratio(each.time, excess)));
        left = left - share;
        excess = excess - each.time;
        if (share == Ticks{} || span.row == RowId::none) continue;

        Charge& charge = (span.in_call ? charges_.of_calls : charges_.of_stretches)[span.row];
        (bounds_run(call.kind) ? charge.in_finalize : charge.time) += share;
        if (!span.is_wait && !bounds_run(call.kind)) charge.direct += share;
        const WaitKind kind = bounds_run(call.kind) ? WaitKind::init_finalize : cause.kind;
        charge.mostly.add({kind, call.context, cause.call->context}, share);
        if (share * 2 > counted.length() && counted.length() > charge.longest.length()) charge.longest = counted;
    }
    if (timeline_ != nullptr) draw(call, cause, wait);
    return result;
}

void Origins::draw(const Call& call, const Call::Cause& cause, const Stretch& wait) const {
    const auto most = std::ranges::max_element(excess_, {}, &Excess::time);
    if (most == excess_.end() || most->time == Ticks{})
        return timeline_->add_wait(call, cause, wait, {}, OriginKind::unknown);
    const Span& span = *most->span;
    const OriginKind work = span.in_call ? OriginKind::call : OriginKind::computation;
    timeline_->add_wait(call, cause, wait, {cause.call->location, span.begin, span.end},
                        span.is_wait ? OriginKind::wait : work);
}

}  // namespace commtrail::analysis
