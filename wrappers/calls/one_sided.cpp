// Windows, the operations on them, and their synchronisation.
#include <map>

#include "wrappers/calls/completion.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/handles/shown_handle.hpp"
#include "wrappers/handles/window.hpp"

namespace commtrail {
namespace {

using EntryKind = ShownHandle::Kind;

/// A window with its entries in the table of open handles.
struct ShownWindow : WindowState {
    ShownWindow() = default;
    ShownWindow(WindowId id, const Window& row, int ranks)
        : WindowState(id, row, ranks), entry(EntryKind::window, raw(id), row.comm) {}

    ShownHandle entry{};
    std::array<std::map<WorldRank, ShownHandle>, 2> epochs{};  ///< By Epoch, for each rank that one has named.
    std::vector<WorldRank> accessed{};                         ///< The group of the open access epoch.
};

HandleTable<MPI_Win, ShownWindow> windows;
std::atomic<uint32_t> next_window = 0;

/// Forwards the call, and if it succeeded passes the window to `then`.
int on_window(auto& call, MPI_Win handle, auto&& then) {
    return call.forward([&] {
        if (ShownWindow* window = windows.find(handle)) then(*window);
    });
}

int make_window(auto& call, MPI_Aint size, MPI_Comm comm, const MPI_Win* made) {
    CommState* state = find_comm(comm);
    if (state == nullptr) return call.forward();
    call.announce(event::RmaCollectiveBegin{});
    ++state->entry->collectives;
    const ShownSubject shown(call.stream().section(), state->id);
    return call.forward([&] {
        const journal::CallSite creator = call.call_site();
        const Window row{state->next_child(), state->id, NameId::none, creator.region, creator.site};
        const WindowId id{next_window++};
        recorder().define(journal::Defines::window, id, row);
        windows.insert(*made, ShownWindow(id, row, state->size));
        call.complete(event::WindowCreate{id, {static_cast<uint64_t>(size)}});
        call.complete(event::RmaCollectiveEnd{id, Operation::create_handle});
    });
}

constexpr auto create_window = [](auto& call, void*, MPI_Aint size, auto, MPI_Info, MPI_Comm comm, MPI_Win* made) {
    return make_window(call, size, comm, made);
};

constexpr auto allocate_window = [](auto& call, MPI_Aint size, auto, MPI_Info, MPI_Comm comm, void*, MPI_Win* made) {
    return make_window(call, size, comm, made);
};

constexpr auto create_dynamic_window = [](auto& call, MPI_Info, MPI_Comm comm, MPI_Win* made) {
    return make_window(call, 0, comm, made);
};

constexpr auto free_window = [](auto& call, MPI_Win* handle) {
    ShownWindow* window = handle != nullptr ? windows.find(*handle) : nullptr;
    if (window == nullptr) return call.forward();
    call.announce(event::RmaCollectiveBegin{});
    window->entry.count_collective(Operation::destroy_handle);
    const ShownSubject shown(call.stream().section(), window->entry.subject());
    return call.forward([&] {
        call.complete(event::WindowDestroy{window->id});
        call.complete(event::RmaCollectiveEnd{window->id, Operation::destroy_handle});
        window->entry = {};
        window->epochs = {};
        windows.erase(*window);
    });
};

constexpr auto name_window = [](auto& call, MPI_Win handle, const char* name) {
    return on_window(call, handle, [&](WindowState& window) {
        window.row.name = recorder().name(name);
        recorder().define(journal::Defines::window, window.id, window.row);
    });
};

constexpr auto fence = [](auto& call, int, MPI_Win handle) {
    ShownWindow* window = windows.find(handle);
    if (window == nullptr) return call.forward();
    call.announce(event::RmaCollectiveBegin{});
    window->entry.count_collective(Operation::barrier);
    const ShownSubject shown(call.stream().section(), window->entry.subject());
    return call.forward([&] {
        window->complete(call, Rank::any, RmaStage::remote);
        call.complete(event::RmaCollectiveEnd{window->id, Operation::barrier});
    });
};

int lock_target(auto& call, MPI_Win handle, Rank target, bool exclusive) {
    if (const WindowState* window = windows.find(handle)) call.announce(event::RmaLock{window->id, target, exclusive});
    return call.forward();
}

/// `Record` is what the call records after the operations that it completes.
template <typename Record>
int complete_target(auto& call, MPI_Win handle, Rank target, RmaStage stage) {
    return on_window(call, handle, [&](WindowState& window) {
        window.complete(call, target, stage);
        call.complete(Record{window.id, target});
    });
}

Rank target_of(int rank) { return rank >= 0 ? Rank{rank} : Rank::none; }

constexpr auto lock = [](auto& call, int type, int target, int, MPI_Win handle) {
    return lock_target(call, handle, target_of(target), type == MPI_LOCK_EXCLUSIVE);
};
constexpr auto lock_all = [](auto& call, int, MPI_Win handle) { return lock_target(call, handle, Rank::any, false); };
constexpr auto unlock = [](auto& call, int target, MPI_Win handle) {
    return complete_target<event::RmaUnlock>(call, handle, target_of(target), RmaStage::remote);
};
constexpr auto unlock_all = [](auto& call, MPI_Win handle) {
    return complete_target<event::RmaUnlock>(call, handle, Rank::any, RmaStage::remote);
};
template <RmaStage stage>
constexpr auto flush = [](auto& call, int target, MPI_Win handle) {
    return complete_target<event::RmaSync>(call, handle, target_of(target), stage);
};
template <RmaStage stage>
constexpr auto flush_all =
    [](auto& call, MPI_Win handle) { return complete_target<event::RmaSync>(call, handle, Rank::any, stage); };

constexpr auto sync = [](auto& call, MPI_Win handle) {
    return on_window(call, handle, [&](const WindowState& window) {
        call.complete(event::RmaSync{window.id, Rank::any});
    });
};

void begin_epoch(Call& call, ShownWindow& window, Epoch epoch, const Group& group) {
    const GroupId id = window.epoch_groups[raw(epoch)] = recorder().group(group);
    call.announce(event::RmaGroupSync{window.id, id, false});
    const bool is_access = epoch == Epoch::access;
    std::vector<WorldRank> members = group.members();
    for (const WorldRank member : members) {
        const auto known =
            window.epochs[raw(epoch)].try_emplace(member, is_access ? EntryKind::access : EntryKind::exposure,
                                                  raw(window.id), window.row.comm, Rank{raw(member)});
        known.first->second->active = is_access;
        ++known.first->second->collectives;
    }
    if (is_access) window.accessed = std::move(members);
}

/// The group is read only after MPI has accepted it: a bad one would raise its error in the wrong place.
template <Epoch epoch>
constexpr auto open_epoch = [](auto& call, MPI_Group group, int, MPI_Win handle) {
    ShownWindow* window = windows.find(handle);
    if (window == nullptr) return call.forward();
    const ShownSubject shown(call.stream().section(), window->entry.subject());
    return call.forward([&] { begin_epoch(call, *window, epoch, world_ranks(group)); });
};

void end_epoch(Call& call, WindowState& window, Epoch epoch) {
    if (epoch == Epoch::access) window.complete(call, Rank::any, RmaStage::remote);
    call.complete(event::RmaGroupSync{window.id, window.epoch_groups[raw(epoch)], true});
}

template <Epoch epoch>
constexpr auto close_epoch = [](auto& call, MPI_Win handle) {
    ShownWindow* window = windows.find(handle);
    if (window == nullptr) return call.forward();
    if (epoch == Epoch::access) {
        // A target may see the end of the epoch long before this call returns.
        for (const WorldRank target : std::exchange(window->accessed, {}))
            window->epochs[raw(epoch)][target]->active = false;
    }
    const ShownSubject shown(call.stream().section(), window->entry.subject());
    return call.forward([&] { end_epoch(call, *window, epoch); });
};

constexpr auto test_epoch = polling([](auto& call, MPI_Win handle, int* done) {
    return on_window(call, handle, [&](ShownWindow& window) {
        if (*done != 0) return end_epoch(call, window, Epoch::exposure);
        call.fruitless({window.entry.subject()});
    });
});

/// `request` is there in the forms that have one.
int transfer(auto& call, RmaKind kind, MPI_Win handle, int target, Bytes sent, Bytes received, auto... request) {
    WindowState* window = windows.find(handle);
    event::RmaTransfer operation{kind, WindowId::none, Rank{target}, sent, received};
    if (window != nullptr && window->has_target(target) && call.is_recorded()) {
        operation.window = window->id;
        operation.id = window->begin_operation(target, sizeof...(request) != 0);
        call.announce(operation);
    }
    [[maybe_unused]] const auto keep = [&](Request& open) {
        open.object = raw(operation.window);
        open.second = operation.id;
        open.active = operation.id != 0;
    };
    return call.forward([&] { (keep(call.opened(request, Request::Kind::rma)), ...); });
}

template <RmaKind kind>
constexpr auto put_or_get = [](auto& call, const void*, auto count, MPI_Datatype type, int target, MPI_Aint, auto,
                               MPI_Datatype, MPI_Win handle, auto... request) {
    const Bytes size = bytes_of(count, type);
    return transfer(call, kind, handle, target, kind == RmaKind::put ? size : Bytes{},
                    kind == RmaKind::get ? size : Bytes{}, request...);
};

constexpr auto accumulate = [](auto& call, const void*, auto count, MPI_Datatype type, int target, MPI_Aint, auto,
                               MPI_Datatype, MPI_Op, MPI_Win handle, auto... request) {
    return transfer(call, RmaKind::accumulate, handle, target, bytes_of(count, type), {}, request...);
};

// With MPI_NO_OP, the origin's arguments are ignored.
constexpr auto get_accumulate = [](auto& call, const void*, auto count, MPI_Datatype type, void*, auto result_count,
                                   MPI_Datatype result_type, int target, MPI_Aint, auto, MPI_Datatype, MPI_Op op,
                                   MPI_Win handle, auto... request) {
    const Bytes sent = op == MPI_NO_OP ? Bytes{} : bytes_of(count, type);
    return transfer(call, RmaKind::get_accumulate, handle, target, sent, bytes_of(result_count, result_type),
                    request...);
};

constexpr auto fetch_and_op = [](auto& call, const void*, void*, MPI_Datatype type, int target, MPI_Aint, MPI_Op op,
                                 MPI_Win handle) {
    return transfer(call, RmaKind::fetch_and_op, handle, target, bytes_of(op == MPI_NO_OP ? 0 : 1, type),
                    bytes_of(1, type));
};

constexpr auto compare_and_swap = [](auto& call, const void*, const void*, void*, MPI_Datatype type, int target,
                                     MPI_Aint, MPI_Win handle) {
    return transfer(call, RmaKind::compare_and_swap, handle, target, bytes_of(2, type), bytes_of(1, type));
};

}  // namespace

void bind_one_sided(void** wrappers) { COMMTRAIL_ROWS_one_sided(COMMTRAIL_BIND) }

}  // namespace commtrail
