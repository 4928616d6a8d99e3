#include "wrappers/calls/collective.hpp"

namespace commtrail {

void Collective::begin_blocking() {
    if (state_ == nullptr) return;
    call_.announce(journal::record::Collective{*this});
    call_.announce_blocks(block_sizes_);
    ++state_->entry->collectives;
}

void Collective::withdraw_unless_run(int error) {
    if (has_run(error)) return;
    call_.fail();
    if (state_ != nullptr) --state_->entry->collectives;
}

Request& Collective::describe(MPI_Request* variable) {
    Request& request = call_.opened(variable, Request::Kind::collective);
    request.operation = operation;
    request.neighbourhood = neighbourhood;
    request.in_place = in_place;
    request.comm = comm;
    request.peer = root;
    request.sent = sent;
    request.received = received;
    return request;
}

Request& Collective::begin_nonblocking(MPI_Request* variable, std::span<const event::BlockSizes> block_sizes) {
    Request& request = describe(variable);
    if (state_ != nullptr) request.collectives = ++state_->entry->collectives;
    start_collective(call_, request, block_sizes);
    return request;
}

}  // namespace commtrail
