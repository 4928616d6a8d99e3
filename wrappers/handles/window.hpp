// What the tracer keeps about a window: its identity, and the operations on it that have not completed.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "commset/commset.hpp"
#include "output/model/events.hpp"
#include "wrappers/runtime/brief_lock.hpp"

namespace commtrail {

enum class Epoch : uint8_t { access, exposure };

class WindowState {
public:
    WindowState() = default;
    WindowState(WindowId id, const Window& row, int ranks) : id(id), row(row), progress_(std::make_unique<Progress>()) {
        progress_->targets.resize(static_cast<size_t>(ranks));
    }

    bool has_target(int target) const { return static_cast<size_t>(target) < progress_->targets.size(); }
    /// The id of a new operation. Those without a request share one until something completes them.
    uint64_t begin_operation(int target, bool has_request);
    /// Records that the operations on `target`, or with `Rank::any` on all targets, have reached `stage`.
    void complete(auto& call, Rank target, RmaStage stage);

    WindowId id = WindowId::none;
    Window row;
    std::array<GroupId, 2> epoch_groups{GroupId::none, GroupId::none};

private:
    /// A target's operations are numbered from 1, so those that are open are a range.
    struct Target {
        uint64_t begun = 0;
        uint64_t done_remotely = 0;
        uint64_t shared = 0;  ///< The number that operations without a request now get, or 0.
        bool listed = false;
    };
    struct Progress {
        std::atomic<bool> busy = false;
        std::vector<Target> targets;
        std::vector<size_t> open;
    };

    uint64_t id_of(size_t target, uint64_t number) const {
        return (number - 1) * progress_->targets.size() + target + 1;
    }
    void complete_target(auto& call, size_t index, RmaStage stage);

    std::unique_ptr<Progress> progress_;
};

void WindowState::complete_target(auto& call, size_t index, RmaStage stage) {
    Target& state = progress_->targets[index];
    if (state.shared != 0)
        call.complete(event::RmaComplete{id, RmaStage::local, id_of(index, std::exchange(state.shared, 0))});
    while (stage == RmaStage::remote && state.done_remotely < state.begun) {
        call.complete(event::RmaComplete{id, RmaStage::remote, id_of(index, ++state.done_remotely)});
    }
}

void WindowState::complete(auto& call, Rank target, RmaStage stage) {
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
