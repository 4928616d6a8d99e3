// Finds one-sided calls outside an epoch, beyond the end of their window, or with an origin that does not fit the
// target.
#pragma once

#include <optional>

#include "tools/check/site_arguments.hpp"
#include "tools/check/types.hpp"

namespace commtrail::checking {

class OneSidedCheck {
public:
    struct Call {
        Occurrence at;
        LocationId location = LocationId::none;
        FunctionKind kind = FunctionKind::other;
        CallArguments arguments;
    };

    OneSidedCheck(Evidence& evidence, TypeCheck& types) : evidence_(evidence), types_(types) {}

    /// Takes the kinds that belong to one call.
    void add(LocationId location, const Occurrence& at, const event::Argument& argument);
    void add(const Call& call, const event::WindowCreate& create);
    void add(const Call& call, const event::WindowDestroy& destroy);
    void add(const Call& call, const event::RmaCollectiveEnd& end);
    void add(const Call& call, const event::RmaTransfer& transfer);
    void add(const Call& call, const event::RmaLock& lock);
    void add(const Call& call, const event::RmaUnlock& unlock);
    void add(const Call& call, const event::RmaGroupSync& sync);

    /// For a call that has failed or never returned. True if it needs an epoch and there is none, which is reported.
    bool explains_failure(const Occurrence& at, FunctionKind kind);
    /// MPI may end the job in MPI_Win_free over an epoch that is still open.
    void ended_in_free(WorldRank rank);
    void finish();

private:
    /// One rank's state of one window.
    struct Part {
        bool is_in_fence = false;
        bool has_had_fence = false;
        std::optional<Occurrence> unfenced;  ///< The first operation that needs a further fence.
        std::map<Rank, Occurrence> locks;
        std::optional<Occurrence> started;
        std::optional<Occurrence> posted;
        GroupId targets = GroupId::none;  ///< Since `started`.
    };
    struct Reach {
        Occurrence at;
        int64_t displacement;
        int64_t bytes;
    };
    /// One rank's memory in one window.
    struct Memory {
        Bytes size;
        std::optional<int64_t> unit;
        /// The furthest of the calls that began before the target's call had returned with the window.
        std::optional<Reach> early;
    };
    struct Window {
        std::map<WorldRank, Memory> memories;
        size_t users = 0;
    };
    /// What a thread's call in progress has told so far.
    struct Pending {
        std::optional<Reach> reach;
        WindowId created = WindowId::none;
    };

    Part& part(WorldRank rank, WindowId window) { return parts_[{rank, window}]; }
    /// Whether the trace has all of the rank's calls that open and close epochs.
    bool knows_epochs(WorldRank rank) const;
    void report_epoch(const Occurrence& at, WindowId window, std::string_view before, std::string_view after);
    void report_open_epochs(WindowId window, const Part& part);
    void check_epoch(const Call& call, const event::RmaTransfer& transfer, WorldRank target);
    void check_reach(WindowId window, WorldRank target, const Reach& reach);

    Evidence& evidence_;
    TypeCheck& types_;
    std::map<std::pair<WorldRank, WindowId>, Part> parts_;
    std::map<WindowId, Window> windows_;
    Table<LocationId, Pending> pending_;
};

}  // namespace commtrail::checking
