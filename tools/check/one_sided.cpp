#include "tools/check/one_sided.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace commtrail::checking {

bool OneSidedCheck::knows_epochs(WorldRank rank) const {
    return evidence_.tool == RecordingTool::commtrail && !evidence_.state(rank).paused;
}

void OneSidedCheck::report_epoch(const Occurrence& at, WindowId window, std::string_view before,
                                 std::string_view after) {
    if (!knows_epochs(at.rank)) return;
    evidence_.findings.add(Fault::rma_epoch, at, raw(window), [&] {
        return fmt::format("{} {}{}", before, window_label(evidence_.definitions, window), after);
    });
}

void OneSidedCheck::add(LocationId location, const Occurrence& at, const event::Argument& argument) {
    Pending& pending = pending_.grow_to(location);
    if (argument.kind == ArgumentKind::reach) {
        pending.reach = {at, argument.value, argument.detail};
    } else if (argument.kind == ArgumentKind::unequal_sizes) {
        evidence_.findings.add(argument.value > argument.detail ? Fault::rma_size : Fault::short_rma, at, 0,
                               [&] { return argument_text(evidence_.definitions, argument); });
    } else if (const WindowId window = std::exchange(pending.created, WindowId::none); windows_.contains(window)) {
        Memory& memory = windows_[window].memories[at.rank];
        memory.unit = argument.value;
        if (const std::optional<Reach> early = std::exchange(memory.early, {})) check_reach(window, at.rank, *early);
    }
}

void OneSidedCheck::add(const Call& call, const event::WindowCreate& create) {
    if (evidence_.tool != RecordingTool::commtrail) return;
    part(call.at.rank, create.window);
    Window& window = windows_[create.window];
    ++window.users;
    window.memories[call.at.rank].size = create.bytes;
    pending_.grow_to(call.location).created = create.window;
}

void OneSidedCheck::report_open_epochs(WindowId window, const Part& part) {
    if (part.unfenced)
        report_epoch(*part.unfenced, window, "starts an operation on", " that no MPI_Win_fence completes");
    for (const auto& [target, at] : part.locks) report_epoch(at, window, "locks", ", and never unlocks it");
    if (part.started) report_epoch(*part.started, window, "opens an epoch on", " that no MPI_Win_complete closes");
    if (part.posted) report_epoch(*part.posted, window, "opens an epoch on", " that no MPI_Win_wait closes");
}

void OneSidedCheck::add(const Call& call, const event::WindowDestroy& destroy) {
    report_open_epochs(destroy.window, part(call.at.rank, destroy.window));
    parts_.erase({call.at.rank, destroy.window});
    const auto window = windows_.find(destroy.window);
    if (window != windows_.end() && window->second.users-- <= 1) windows_.erase(window);
}

void OneSidedCheck::add(const Call& call, const event::RmaCollectiveEnd& end) {
    if (end.operation != Operation::barrier) return;
    Part& own = part(call.at.rank, end.window);
    own.has_had_fence = true;
    own.is_in_fence = call.arguments.flags != 1;
    own.unfenced.reset();
}

void OneSidedCheck::add(const Call& call, const event::RmaLock& lock) {
    part(call.at.rank, lock.window).locks.insert_or_assign(lock.target, call.at);
}

void OneSidedCheck::add(const Call& call, const event::RmaUnlock& unlock) {
    if (part(call.at.rank, unlock.window).locks.erase(unlock.target) == 0 && unlock.target != Rank::none)
        report_epoch(call.at, unlock.window, "unlocks", " without holding that lock");
}

void OneSidedCheck::add(const Call& call, const event::RmaGroupSync& sync) {
    Part& own = part(call.at.rank, sync.window);
    const bool is_access = is_one_of(call.kind, FunctionKind::win_start, FunctionKind::win_complete);
    std::optional<Occurrence>& opened = is_access ? own.started : own.posted;
    if (sync.closes && !opened) report_epoch(call.at, sync.window, "closes an epoch on", " that is not open");
    opened = sync.closes ? std::nullopt : std::optional(call.at);
    if (is_access) own.targets = sync.group;
}

void OneSidedCheck::check_epoch(const Call& call, const event::RmaTransfer& transfer, WorldRank target) {
    const Definitions& definitions = evidence_.definitions;
    Part& own = part(call.at.rank, transfer.window);
    if (own.locks.contains(Rank::any) || own.locks.contains(transfer.target)) return;
    const bool knows_targets = definitions.groups.contains(own.targets);
    if (own.started && (!knows_targets || definitions.groups[own.targets].rank_of(target) != Rank::none)) return;
    if (own.is_in_fence) {
        if (!own.unfenced) own.unfenced = call.at;
        return;
    }
    report_epoch(call.at, transfer.window, fmt::format("accesses rank {} in", raw(target)),
                 own.started          ? ", but that rank is not in the group of MPI_Win_start"
                 : !own.locks.empty() ? ", but has locked only other ranks"
                 : own.has_had_fence  ? " outside an epoch: the last fence has MPI_MODE_NOSUCCEED"
                                      : " outside an epoch: call MPI_Win_fence, MPI_Win_lock or MPI_Win_start first");
}

void OneSidedCheck::check_reach(WindowId window, WorldRank target, const Reach& reach) {
    const auto known = windows_.find(window);
    if (known == windows_.end()) return;
    Memory& memory = known->second.memories[target];
    if (!memory.unit) {
        const auto extent = [](const Reach& each) { return std::pair(each.displacement, each.bytes); };
        if (!memory.early || extent(*memory.early) < extent(reach)) memory.early = reach;
        return;
    }
    const int64_t unit = *memory.unit;
    if (unit == 0 || static_cast<__int128>(reach.displacement) * unit + reach.bytes <= memory.size.value) return;
    evidence_.findings.add(Fault::rma_range, reach.at, raw(window), [&] {
        return fmt::format("accesses {} bytes from displacement {} in {}, where rank {} has {} bytes in units of {}",
                           reach.bytes, reach.displacement, window_label(evidence_.definitions, window), raw(target),
                           memory.size.value, unit);
    });
}

void OneSidedCheck::add(const Call& call, const event::RmaTransfer& transfer) {
    const Definitions& definitions = evidence_.definitions;
    if (evidence_.tool != RecordingTool::commtrail || !definitions.windows.contains(transfer.window)) return;
    const CommId comm = definitions.windows[transfer.window].comm;
    if (!definitions.comms.contains(comm)) return;
    const WorldRank target = definitions.world_rank(comm, call.at.rank, transfer.target);
    check_epoch(call, transfer, target);
    // One from an earlier time is that of a call that failed.
    const std::optional<Reach> reach = std::exchange(pending_.grow_to(call.location).reach, {});
    if (reach && reach->at.time == call.at.time) check_reach(transfer.window, target, *reach);
    const CallArguments& arguments = call.arguments;
    if (arguments.send_type != arguments.receive_type && knows_epochs(call.at.rank)) {
        const bool fetches = transfer.kind != RmaKind::put && transfer.kind != RmaKind::accumulate;
        types_.compare(call.at, arguments.send_type, arguments.receive_type,
                       fetches ? transfer.received : transfer.sent);
    }
}

bool OneSidedCheck::explains_failure(const Occurrence& at, FunctionKind kind) {
    using enum FunctionKind;
    const bool needs_lock = is_one_of(kind, win_unlock, win_flush, win_flush_local);
    if ((!needs_lock && !is_one_of(kind, win_complete, win_wait)) || !knows_epochs(at.rank)) return false;
    const auto has_epoch = [&](const auto& entry) {
        const Part& own = entry.second;
        return needs_lock ? !own.locks.empty() : (kind == win_complete ? own.started : own.posted).has_value();
    };
    if (std::any_of(parts_.lower_bound({at.rank, WindowId{0}}), parts_.upper_bound({at.rank, WindowId::none}),
                    has_epoch))
        return false;
    evidence_.findings.add(Fault::rma_epoch, at, 0, [&] {
        return fmt::format("needs an epoch that {} has opened, and there is none",
                           needs_lock             ? "MPI_Win_lock or MPI_Win_lock_all"
                           : kind == win_complete ? "MPI_Win_start"
                                                  : "MPI_Win_post");
    });
    return true;
}

void OneSidedCheck::ended_in_free(WorldRank rank) {
    // With several windows, the open epoch may be on another one.
    const auto first = parts_.lower_bound({rank, WindowId{0}});
    if (std::distance(first, parts_.upper_bound({rank, WindowId::none})) == 1)
        report_open_epochs(first->first.second, first->second);
}

void OneSidedCheck::finish() {
    for (const auto& [key, own] : parts_) {
        const Evidence::RankState state = evidence_.state(key.first);
        // The end of one session leaves the windows of others alone.
        if (!evidence_.is_live && state.finalizes && !state.cut_short && !state.end_is_hidden)
            report_open_epochs(key.second, own);
    }
}

}  // namespace commtrail::checking
