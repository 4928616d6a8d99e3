// Start, Wait, Test, Cancel and Request_free, in all their forms.
#include "wrappers/calls/completion.hpp"

#include "wrappers/calls/awaiting.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/calls/freed_receives.hpp"

namespace commtrail {
namespace {

using Kind = Request::Kind;

constexpr auto wait_any = [](auto& call, int count, MPI_Request* requests, const int* index, MPI_Status*& status) {
    const WantedStatus wanted(status);
    Awaiting awaiting(call, count, requests);
    const int result = awaiting.block(call);
    awaiting.ended(has_delivered(result) ? *index : 0, result, status);
    return result;
};

constexpr auto test_any =
    polling([](auto& call, int count, MPI_Request* requests, const int* index, const int* done, MPI_Status*& status) {
        const WantedStatus wanted(status);
        Awaiting awaiting(call, count, requests);
        const int result = call.forward_unchecked();
        if (result == MPI_SUCCESS && (*done == 0 || *index == MPI_UNDEFINED)) {
            awaiting.fruitless();
        } else {
            awaiting.ended(has_delivered(result) ? *index : 0, result, status);
        }
        return result;
    });

constexpr int only_index = 0;

constexpr auto wait_one = [](auto& call, MPI_Request* request, MPI_Status*& status) {
    return wait_any(call, 1, request, &only_index, status);
};

constexpr auto test_one = polling([](auto& call, MPI_Request* request, const int* done, MPI_Status*& status) {
    // A loop may go on testing a request that has ended.
    const int index = request != nullptr && *request == MPI_REQUEST_NULL ? MPI_UNDEFINED : 0;
    return test_any(call, 1, request, &index, done, status);
});

constexpr auto wait_some = [](auto& call, int count, MPI_Request* requests, const int* ended, const int* indices,
                              MPI_Status*& statuses) {
    Awaiting awaiting(call, count, requests);
    awaiting.want(statuses);
    const int result = awaiting.block(call);
    awaiting.ended(ended, indices, result, statuses);
    return result;
};

constexpr auto wait_all = [](auto& call, int count, MPI_Request* requests, MPI_Status*& statuses) {
    const bool ignores_statuses = statuses == MPI_STATUSES_IGNORE;
    Awaiting awaiting(call, count, requests);
    awaiting.want(statuses);
    int result = awaiting.block(call);
    if (is_open_mpi && ignores_statuses && result == MPI_SUCCESS) result = awaiting.raise_persistent_errors(statuses);
    awaiting.ended(&count, nullptr, result, statuses);
    return result;
};

/// `progress` is the count of requests that have ended, or the flag that all have.
int test_many(auto& call, int count, MPI_Request* requests, const int* progress, const int* ended, const int* indices,
              MPI_Status*& statuses) {
    Awaiting awaiting(call, count, requests);
    awaiting.want(statuses);
    const int result = call.forward_unchecked();
    if (result == MPI_SUCCESS && (*progress == 0 || *progress == MPI_UNDEFINED)) {
        awaiting.fruitless();
    } else {
        awaiting.ended(ended, indices, result, statuses);
    }
    return result;
}

constexpr auto test_some =
    polling([](auto& call, int count, MPI_Request* requests, int* ended, int* indices, MPI_Status*& statuses) {
        return test_many(call, count, requests, ended, ended, indices, statuses);
    });

constexpr auto test_all = polling([](auto& call, int count, MPI_Request* requests, int* done, MPI_Status*& statuses) {
    return test_many(call, count, requests, done, &count, nullptr, statuses);
});

/// For calls that leave their requests open, for a later call to end.
int peek(auto& call, uint64_t handle, const int* found) {
    return call.forward([&] {
        if (*found == 0) call.fruitless({handle});
    });
}

constexpr uint64_t several = journal::PollSubject::various;
constexpr auto peek_one =
    polling([](auto& call, MPI_Request request, int* done, auto) { return peek(call, key_of(request), done); });
[[maybe_unused]] constexpr auto peek_partition =
    polling([](auto& call, MPI_Request request, int, int* done) { return peek(call, key_of(request), done); });
[[maybe_unused]] constexpr auto peek_all =
    polling([](auto& call, int, auto, int* done, auto) { return peek(call, several, done); });
[[maybe_unused]] constexpr auto peek_any =
    polling([](auto& call, int, auto, int*, int* done, auto) { return peek(call, several, done); });
[[maybe_unused]] constexpr auto peek_some =
    polling([](auto& call, int, auto, int* ended, auto...) { return peek(call, several, ended); });

void restart(Call& call, const MPI_Request& handle) {
    Request* request = call.thread().requests.take(key_of(handle), &handle);
    if (request == nullptr) return;
    if (request->kind == Kind::collective) {
        request->collectives += Request::one_start;
        start_collective(call, *request, *request->block_sizes);
    } else if (request->kind != Kind::opaque) {
        const RequestId id = request->request = call.new_request();
        request->active = id != RequestId::none;
        if (request->kind == Kind::send)
            call.announce(event::Send{request->comm, request->peer, request->tag, request->mode, request->sent, id});
        if (request->kind == Kind::receive)
            call.announce(event::ReceivePost{id, request->comm, request->peer, request->tag});
    }
    RequestTable::put_back(*request);
}

constexpr auto start_all = [](auto& call, int count, MPI_Request* requests) {
    // Open MPI may give a request a new handle when it starts, so these are found first.
    Scratch<MPI_Request> room;
    const size_t known = requests != nullptr && count > 0 ? static_cast<size_t>(count) : 0;
    const std::span before(room.room_for(known), known);
    std::copy_n(requests, known, before.begin());
    return call.forward([&] {
        for (size_t i = 0; i < known; ++i) {
            if (before[i] != requests[i]) call.thread().requests.rename(key_of(before[i]), key_of(requests[i]));
            restart(call, requests[i]);
        }
    });
};

constexpr auto start_one = [](auto& call, MPI_Request* request) { return start_all(call, 1, request); };

constexpr auto cancel = [](auto& call, MPI_Request*) {
    has_cancelled = true;
    return call.forward();
};

constexpr auto free_request = [](auto& call, MPI_Request* variable) {
    Request* request = variable != nullptr ? call.thread().requests.take(key_of(*variable), variable) : nullptr;
    if (request == nullptr) return call.forward();
    if (request->active && request->kind == Kind::receive) {
        hold_freed_receive(call, std::exchange(*variable, MPI_REQUEST_NULL), *request);
        return int{MPI_SUCCESS};
    }
    const int result = call.forward();
    if (result != MPI_SUCCESS) {
        RequestTable::put_back(*request);
        return result;
    }
    end_freed_request(call, *request, {});
    return result;
};

constexpr auto opaque_request = [](auto& call, auto...) {
    return call.forward([&] { call.opened(call.last_argument(), Kind::opaque); });
};

}  // namespace

void start_collective(Call& call, Request& request, std::span<const event::BlockSizes> block_sizes) {
    request.request = call.new_request();
    request.active = request.request != RequestId::none;
    call.announce(event::CollectiveBegin{request.request});
    call.announce_blocks(block_sizes);
}

void bind_completion(void** wrappers) { COMMTRAIL_ROWS_completion(COMMTRAIL_BIND) }

}  // namespace commtrail
