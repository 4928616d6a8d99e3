#include "wrappers/window.hpp"

namespace commtrail {

uint64_t WindowState::begin_operation(int target, bool has_request) {
    const BriefLock lock(progress_->busy);
    const auto index = static_cast<size_t>(target);
    Target& state = progress_->targets[index];
    if (!std::exchange(state.listed, true)) progress_->open.push_back(index);
    if (has_request) return id_of(index, ++state.begun);
    if (state.shared == 0) state.shared = ++state.begun;
    return id_of(index, state.shared);
}

void WindowState::complete_target(Call& call, size_t index, RmaStage stage) {
    Target& state = progress_->targets[index];
    if (state.shared != 0)
        call.complete(event::RmaComplete{id, RmaStage::local, id_of(index, std::exchange(state.shared, 0))});
    while (stage == RmaStage::remote && state.done_remotely < state.begun) {
        call.complete(event::RmaComplete{id, RmaStage::remote, id_of(index, ++state.done_remotely)});
    }
}

void WindowState::complete(Call& call, Rank target, RmaStage stage) {
    const BriefLock lock(progress_->busy);
    if (has_target(raw(target))) return complete_target(call, static_cast<size_t>(raw(target)), stage);
    if (target != Rank::any) return;
    for (const size_t index : progress_->open) {
        complete_target(call, index, stage);
        progress_->targets[index].listed = stage == RmaStage::local;
    }
    if (stage == RmaStage::remote) progress_->open.clear();
}

}  // namespace commtrail
