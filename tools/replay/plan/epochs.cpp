#include "tools/replay/plan/epochs.hpp"

#include <utility>

namespace commtrail::replay {

bool Epochs::admit(const Step& step) {
    State& window = windows_[step.window];
    if (step.action == Action::create_window) window.exists = true;
    if (!window.exists) return false;
    window.latest = step;
    const bool is_locked = window.locked.contains(Rank::any) || window.locked.contains(step.peer);
    switch (step.action) {
        case Action::free_window: windows_.erase(step.window); return true;
        case Action::fence:
            window.fenced = std::cmp_less(step.ordinal + 1, script_.collectives[sequence_of(step, definitions_)]);
            return true;
        case Action::transfer:
            if (window.accessing) return window.group.contains(step.peer);
            return is_locked || (window.fenced && window.locked.empty() && step.blocks());
        case Action::lock: return !is_locked && window.locked.insert(step.peer).second;
        case Action::unlock: return window.locked.erase(step.peer) > 0;
        case Action::flush: return is_locked || (step.peer == Rank::any && !window.locked.empty());
        case Action::open_access:
            window.group.clear();
            for (uint64_t index = step.first_block_run; index < step.first_block_run + step.block_runs; ++index) {
                const event::BlockSizes& member = script_.block_sizes.visit(index);
                if (member.ranks > 0) window.group.insert(member.first);
            }
            return !std::exchange(window.accessing, true);
        case Action::open_exposure: return !std::exchange(window.exposed, true);
        case Action::close_access: return std::exchange(window.accessing, false);
        case Action::close_exposure: return std::exchange(window.exposed, false);
        default: return true;
    }
}

std::vector<Step> Epochs::closing_steps() const {
    std::vector<Step> steps;
    const auto add = [&](const State& window, Action action, Rank target) {
        Step& step = steps.emplace_back(window.latest);
        step.action = action;
        step.peer = target;
        step.slot = Slot::none;
    };
    for (const auto& [id, window] : windows_) {
        for (const Rank target : window.locked) add(window, Action::unlock, target);
        if (window.accessing) add(window, Action::close_access, Rank::any);
    }
    // These wait for the steps above on other ranks, and so come last.
    for (const auto& [id, window] : windows_) {
        if (window.exposed) add(window, Action::close_exposure, Rank::any);
    }
    return steps;
}

}  // namespace commtrail::replay
