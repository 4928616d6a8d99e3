#include "wrappers/handles/window.hpp"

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

}  // namespace commtrail
