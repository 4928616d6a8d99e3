#include "wrappers/calls/awaiting.hpp"

namespace commtrail {
namespace {

using Kind = Request::Kind;

void record_exchange(Call& call, const Request& request, const MPI_Status& status, int error) {
    if (request.second != 0) call.complete(event::SendComplete{RequestId{request.second}});
    if (is_open_mpi) return call.complete(arrival(request.comm, status, request.request, error));
    // MPICH leaves the status of MPI_Isendrecv unset, so only what was posted is known.
    const Bytes size = (error == MPI_SUCCESS ? unknown_size : truncated_size)(request.received);
    call.complete(event::Receive{request.comm, request.peer, request.tag, size, request.request});
}

[[gnu::noinline]] void record_other_end(Call& call, const Request& request, const MPI_Status& status, int error) {
    if (request.kind == Kind::send_and_receive) return record_exchange(call, request, status, error);
    if (request.kind == Kind::rma)
        return call.complete(event::RmaComplete{WindowId{request.object}, RmaStage::local, request.second});
    if (request.kind == Kind::io)
        return call.complete(event::IoComplete{FileId{request.object}, bytes_in(status), request.second});
    if (request.kind != Kind::collective) return;
    if (request.operation == Operation::create_handle) call.complete(event::CommCreate{CommId{request.object}});
    call.complete(event::CollectiveEnd{request.operation, request.neighbourhood, request.in_place, request.comm,
                                       request.peer, request.sent, request.received, request.request});
}

/// A collective that fails has still taken its place in the order of its communicator.
[[gnu::noinline]] bool has_no_effect(const Request& request, int error) {
    return !has_delivered(error) && (request.kind != Kind::collective || request.operation == Operation::create_handle);
}

/// A request that had no effect is closed as cancelled.
[[gnu::always_inline]] inline void record_end(Call& call, Request& request, const MPI_Status& status, int error) {
    if (!std::exchange(request.active, false)) return;
    int cancelled = 0;
    if (has_cancelled.load(std::memory_order_relaxed) && request.kind <= Kind::receive) [[unlikely]]
        PMPI_Test_cancelled(&status, &cancelled);
    if ((error != MPI_SUCCESS && has_no_effect(request, error)) || cancelled != 0) [[unlikely]] {
        if (request.kind == Kind::send_and_receive) call.complete(event::RequestCancelled{RequestId{request.second}});
        if (request.request != RequestId::none) call.complete(event::RequestCancelled{request.request});
    } else if (request.kind == Kind::send) {
        call.complete(event::SendComplete{request.request});
    } else if (request.kind == Kind::receive) {
        call.complete(arrival(request.comm, status, request.request, error));
    } else {
        record_other_end(call, request, status, error);
    }
}

}  // namespace

void end_freed_request(Call& call, Request& request, const MPI_Status& status) {
    record_end(call, request, status, MPI_SUCCESS);
    RequestTable::recycle(request);
}

int Awaiting::raise_persistent_errors(const MPI_Status* statuses) {
    int result = MPI_SUCCESS;
    for (size_t i = 0; i < count_; ++i) {
        if (requests_[i] == MPI_REQUEST_NULL || statuses[i].MPI_ERROR == MPI_SUCCESS) continue;
        if (taken_ == nullptr) take_all();
        if (taken_[i] == nullptr || taken_[i]->persistent_on == 0) continue;
        if (std::exchange(result, MPI_ERR_IN_STATUS) == MPI_SUCCESS)
            PMPI_Comm_call_errhandler(handle_of<MPI_Comm>(taken_[i]->persistent_on), statuses[i].MPI_ERROR);
        PMPI_Request_free(requests_ + i);
    }
    return result;
}

inline Request* Awaiting::take(size_t index) {
    return handles_[index] != MPI_REQUEST_NULL
               ? call_.thread().requests.take(key_of(handles_[index]), requests_ + index)
               : nullptr;
}

void Awaiting::take_all() {
    taken_ = taken_room_.room_for(count_);
    for (size_t i = 0; i < count_; ++i) taken_[i] = take(i);
}

void Awaiting::end(size_t index, const MPI_Status& status, int error) {
    if (index >= count_) return;  // MPI_UNDEFINED: no request was active.
    Request* request = taken_ != nullptr ? std::exchange(taken_[index], nullptr) : take(index);
    if (request == nullptr) return;
    record_end(call_, *request, status, error);
    if (requests_[index] != MPI_REQUEST_NULL) return RequestTable::put_back(*request);
    RequestTable::recycle(*request);
}

void Awaiting::end_failed(int error) {
    for (size_t i = 0; i < count_; ++i) {
        if (requests_[i] == MPI_REQUEST_NULL || (count_ == 1 && has_run(error))) end(i, {}, MPI_ERR_OTHER);
    }
}

}  // namespace commtrail
