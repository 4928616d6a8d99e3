#include "tools/status/need.hpp"

namespace commtrail {
namespace {

using journal::OpenHandle;
using journal::PlacedJournal;

Need collective_need(const event::CollectiveEnd& call, WorldRank rank, const Definitions& definitions) {
    const std::optional<WorldRank> root = named_root(definitions, call.comm, rank, call.root);
    return {.kind = Need::Kind::collective,
            .comm = call.comm,
            .peer = call.root,
            .signature = {call.operation, root},
            .required = required_participants(call, root == rank)};
}

}  // namespace

Need need_of(const OpenHandle& request, const PlacedJournal& process, const Definitions& definitions) {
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
    need.number = request.collectives;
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

}  // namespace commtrail
