#include "tools/analysis/waits.hpp"

namespace commtrail::analysis {

WaitCounter::WaitCounter(const Definitions& definitions, const Scope& scope, Profile& profile, Waits& waits,
                         TimelineRecorder* timeline)
    : definitions_(definitions), scope_(scope), profile_(profile), waits_(waits), timeline_(timeline) {
    definitions.locations.for_each([&](LocationId location, const Location&) { waits.spun.grow_to(location); });
}

Ticks WaitCounter::charge(Call& call) {
    const Ticks reached = call.for_each_wait([&](const Call::Cause& cause, const Stretch& wait) {
        charge(call, cause, {wait.location, scope_.clamp(wait.begin), scope_.clamp(wait.end)});
    });
    if (call.waiting_since < call.enter) {
        call.spun = scaled(scope_.overlap(call.waiting_since, std::min(reached, call.enter)), call.idle_share);
        waits_.spun[call.location] += call.spun;
        profile_[call.row].time += call.spun;
        profile_[call.row].spun += call.spun;
    }
    if (call.stage == Call::Stage::finished) call.forget_causes();
    return reached;
}

void WaitCounter::charge(const Call& call, const Call::Cause& cause, const Stretch& wait) {
    const WorldRank rank = definitions_.locations[call.location].rank;
    const Ticks time = wait.length();
    if (time == Ticks{} || !scope_.includes(rank)) return;
    profile_[call.row].waiting += time;
    if (bounds_run(call.kind)) {
        waits_.totals[raw(WaitKind::init_finalize)] += time;
        return;
    }
    waits_.totals[raw(cause.kind)] += time;
    if (call.object != nullptr) call.object->waiting += time;

    const ContextId waiting = profile_.contexts[call.context].call_path;
    const ContextId causing = profile_.contexts[cause.call->context].call_path;
    const auto [known, is_new] =
        known_causes_.try_emplace({WordPair::word(waiting, causing), raw(cause.kind)}, waits_.causes.size());
    if (is_new) waits_.causes.push_back({cause.kind, waiting, causing});
    WaitCause& sum = waits_.causes[known->second];
    sum.time += time;
    ++sum.count;
    sum.waiters[rank] += time;
    sum.culprits[definitions_.locations[cause.call->location].rank] += time;
    if (time > sum.longest.length()) {
        sum.longest = wait;
        sum.longest_culprit = cause.call->location;
    }
}

}  // namespace commtrail::analysis
