#include "tools/status/need.hpp"

namespace commtrail {
namespace {

using journal::OpenHandle;
using journal::PlacedJournal;
using Kind = OpenHandle::Kind;

Need collective_need(const event::CollectiveEnd& call, WorldRank rank, const Definitions& definitions) {
    const std::optional<WorldRank> root = named_root(definitions, call.comm, rank, call.root);
    return {.kind = Need::Kind::collective,
            .comm = call.comm,
            .peer = call.root,
            .object = {Kind::comm, raw(call.comm)},
            .signature = {call.operation, root},
            .required = required_participants(call, root == rank)};
}

/// The collective on a window or file that `entry` counts last, or is the request of.
Need collective_on_object(const OpenHandle& entry, const PlacedJournal& process, const Definitions& definitions) {
    const Object object = object_of(entry, process);
    const WindowId window{object.id};
    const FileId file{object.id};
    if (object.kind == Kind::window ? !definitions.windows.contains(window) : !definitions.files.contains(file))
        return {};
    return {.kind = Need::Kind::collective,
            .comm = object.kind == Kind::window ? definitions.windows[window].comm : definitions.files[file].comm,
            .object = object,
            .signature = {entry.operation, std::nullopt},
            .blocks = entry.kind != Kind::io,
            .number = entry.collectives};
}

}  // namespace

Object object_of(const OpenHandle& entry, const PlacedJournal& process) {
    switch (entry.kind) {
        case Kind::window:
        case Kind::access:
        case Kind::exposure: return {Kind::window, raw(process.ids(static_cast<WindowId>(entry.tag)))};
        case Kind::file:
        case Kind::io: return {Kind::file, raw(process.ids(static_cast<FileId>(entry.tag)))};
        default: return {Kind::comm, raw(process.ids(entry.comm))};
    }
}

Need need_of(const OpenHandle& request, const PlacedJournal& process, const Definitions& definitions) {
    if (request.kind == Kind::io) return collective_on_object(request, process, definitions);
    Need need{Need::Kind::unknown, process.ids(request.comm), request.peer, request.tag};
    if (need.comm == CommId::none) return need;
    if (request.kind == OpenHandle::Kind::receive || request.kind == OpenHandle::Kind::send_and_receive)
        need.kind = Need::Kind::receive;
    if (request.kind == OpenHandle::Kind::send && request.mode != SendMode::buffered) need.kind = Need::Kind::send;
    if (request.kind != OpenHandle::Kind::collective) return need;
    // The table of open handles has no sizes, and does not tell the operations that also have a form for neighbours
    // from that form.
    const Operation operation = request.operation;
    need = collective_need({.operation = operation,
                            .neighbourhood = operation == Operation::allgather || operation == Operation::alltoall,
                            .comm = need.comm,
                            .root = request.peer,
                            .received = {request.peer == Rank::root_this_group ? 0U : 1U}},
                           process.rank, definitions);
    need.number = request.collectives % OpenHandle::one_start;
    need.starts = request.collectives / OpenHandle::one_start;
    return need;
}

Need need_of(const event::Awaited& call, const PlacedJournal& process, const Definitions& definitions) {
    Need need = collective_need(end_of(call), process.rank, definitions);
    need.blocks = true;
    // The members of a new communicator have to agree on its context.
    if (call.operation == Operation::create_handle) need.required = RequiredParticipants::all;
    for (const OpenHandle& entry : process.journal.open_handles) {
        if (entry.kind == OpenHandle::Kind::comm && process.ids(entry.comm) == call.comm)
            need.number = entry.collectives;
    }
    return need;
}

std::optional<Need> need_of_subject(uint64_t handle, FunctionKind function, const PlacedJournal& process,
                                    const Definitions& definitions) {
    const auto id = static_cast<uint32_t>(handle);
    if (handle == OpenHandle::subject(Kind::comm, id)) {
        const event::Awaited creation{.operation = Operation::create_handle, .comm = process.ids(CommId{id})};
        return need_of(creation, process, definitions);
    }
    if (handle != OpenHandle::subject(Kind::window, id) && handle != OpenHandle::subject(Kind::file, id))
        return std::nullopt;
    Need need;
    for (const OpenHandle& entry : process.journal.open_handles) {
        if (OpenHandle::subject(entry.kind, static_cast<uint32_t>(entry.tag)) == handle)
            need = collective_on_object(entry, process, definitions);
    }
    if (function == FunctionKind::win_post) need.kind = Need::Kind::unknown;
    if (function == FunctionKind::win_start) need.kind = Need::Kind::post_for_start;
    if (function == FunctionKind::win_complete) need.kind = Need::Kind::post_for_complete;
    if (function == FunctionKind::win_wait) need.kind = Need::Kind::complete;
    return need;
}

Need lock_need(const event::RmaLock& lock, const Definitions& definitions) {
    return {.kind = Need::Kind::lock,
            .comm = definitions.windows[lock.window].comm,
            .peer = lock.target,
            .object = {Kind::window, raw(lock.window)},
            .exclusive = lock.exclusive};
}

}  // namespace commtrail
