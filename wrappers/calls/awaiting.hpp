// Records how requests end.
#pragma once

#include "wrappers/calls/completion.hpp"
#include "wrappers/handles/scratch.hpp"

namespace commtrail {

/// While this is false, there is no need to call MPI_Test_cancelled.
inline std::atomic<bool> has_cancelled = false;

/// For a request that was taken, and that MPI has freed without a Wait or Test.
void end_freed_request(Call& call, Request& request, const MPI_Status& status);

/// The requests of one Wait or Test. MPI overwrites the handles of those that end, so they are copied first.
class Awaiting {
public:
    [[gnu::always_inline]] Awaiting(Call& call, int count, MPI_Request* requests)
        : call_(call),
          count_(requests != nullptr && count > 0 ? static_cast<size_t>(count) : 0),
          requests_(requests),
          handles_(handle_room_.room_for(count_)) {
        std::copy_n(requests, count_, handles_);
        // As soon as MPI has ended a request, another thread may get its handle for a new one.
        if (threads_overlap.load(std::memory_order_relaxed)) take_all();
    }
    [[gnu::always_inline]] ~Awaiting() {
        for (size_t i = taken_ != nullptr ? count_ : 0; i-- > 0;) {
            if (taken_[i] != nullptr) RequestTable::put_back(*taken_[i]);
        }
    }
    Awaiting(const Awaiting&) = delete;
    Awaiting& operator=(const Awaiting&) = delete;

    /// Forwards a call that blocks, showing meanwhile in the journal what it waits for.
    [[gnu::always_inline]] int block(auto& call) {
        journal::StreamSection& live = call_.stream().section();
        for (size_t i = 0; i < std::min(count_, live.awaited.size()); ++i) live.awaited[i] = key_of(handles_[i]);
        journal::publish(live.awaited_count, static_cast<uint32_t>(count_));
        const int result = call.forward_unchecked();
        journal::publish(live.awaited_count, 0);
        return result;
    }

    void want(MPI_Status*& statuses) {
        if (statuses == MPI_STATUSES_IGNORE) statuses = status_room_.room_for(count_);
    }

    void fruitless() { call_.fruitless({count_ == 1 ? key_of(handles_[0]) : journal::PollSubject::various}); }

    /// After a call that reports on one request.
    [[gnu::always_inline]] void ended(int index, int result, const MPI_Status* status) {
        if (has_delivered(result)) return end(static_cast<size_t>(index), *status, result);
        end_failed(result);
    }

    /// After a call that reports on `count` requests: those at `indices`, or without these the first.
    [[gnu::always_inline]] void ended(const int* count, const int* indices, int result, const MPI_Status* statuses) {
        if (result != MPI_SUCCESS && class_of(result) != MPI_ERR_IN_STATUS) [[unlikely]]
            return end_failed(result);
        for (int i = 0; i < *count; ++i) {
            const int error = result == MPI_SUCCESS ? MPI_SUCCESS : statuses[i].MPI_ERROR;
            if (error != MPI_ERR_PENDING)
                end(static_cast<size_t>(indices != nullptr ? indices[i] : i), statuses[i], error);
        }
    }

    /// Open MPI's MPI_Waitall reports the failure of a persistent request only if it has no statuses to put it in. This
    /// does what it would have done without the tracer's, and returns its result.
    int raise_persistent_errors(const MPI_Status* statuses);

private:
    Request* take(size_t index);
    void take_all();
    void end(size_t index, const MPI_Status& status, int error);
    /// A failed call's outputs mean nothing, but the handles show which requests are gone. A persistent request
    /// keeps its handle, and is known to have ended only if it was the only one.
    void end_failed(int error);

    Call& call_;
    size_t count_;
    MPI_Request* requests_;
    Scratch<MPI_Request> handle_room_;
    MPI_Request* handles_;
    Scratch<Request*> taken_room_;
    Request** taken_ = nullptr;
    Scratch<MPI_Status> status_room_;
};

}  // namespace commtrail
