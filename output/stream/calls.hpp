// Turns the Enter and Leave events of one location into calls. Every command that follows calls does it with this.
#pragma once

#include <span>
#include <vector>

#include "output/model/definition_labels.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail {

/// An MPI function or a user region, and the line that enters it.
struct CallAtSite {
    RegionId region = RegionId::none;
    SiteId site = SiteId::none;
};

/// `MPI_Send at relax (solver.c:88)`, or as much of that as is known.
inline std::string call_label(const Definitions& definitions, CallAtSite call) {
    const std::string site = site_label(definitions, call.site);
    const bool is_named = definitions.regions.contains(call.region);
    return (is_named ? printable(definitions.regions[call.region].name) : "a call") +
           (site.empty() ? "" : " at " + site);
}

/// One call of an MPI function, or one visit to a user region.
struct CallFrame : event::Enter {
    Ticks begin{};
    Ticks end{};  ///< This and `unfinished` are set when the call is left.
    bool unfinished = false;
    FunctionKind kind = FunctionKind::user;

    bool is_mpi() const { return kind != FunctionKind::user; }
    CallAtSite call_site() const { return {region, site}; }
};

/// The open calls, the outermost first. `Frame` is CallFrame, or derives from it to add what a command keeps for each
/// call. Frames are used again without being reset, so that vectors in them keep their memory.
template <typename Frame = CallFrame>
class CallStack {
public:
    explicit CallStack(const FunctionKinds& kinds) : kinds_(&kinds) {}

    Frame& enter(Ticks time, const event::Enter& enter) {
        if (depth_ == frames_.size()) [[unlikely]]
            frames_.emplace_back();
        Frame& frame = frames_[depth_++];
        static_cast<event::Enter&>(frame) = enter;
        frame.begin = time;
        frame.kind = (*kinds_)[enter.region];
        return frame;
    }

    /// Closes the innermost call, which must exist. The result is valid until the next `enter`.
    Frame& leave(Ticks time, bool unfinished) {
        Frame& frame = frames_[--depth_];
        frame.end = time;
        frame.unfinished = unfinished;
        return frame;
    }

    bool empty() const { return depth_ == 0; }
    Frame& innermost() { return frames_[depth_ - 1]; }
    std::span<const Frame> frames() const { return {frames_.data(), depth_}; }
    /// Of the innermost call. Empty outside all calls.
    CallAtSite call_site() const { return empty() ? CallAtSite{} : frames().back().call_site(); }
    FunctionKind kind() const { return empty() ? FunctionKind::user : frames().back().kind; }

private:
    const FunctionKinds* kinds_;
    std::vector<Frame> frames_;
    size_t depth_ = 0;
};

}  // namespace commtrail
