#include "wrappers/calls/freed_receives.hpp"

#include <deque>

#include "wrappers/calls/awaiting.hpp"

namespace commtrail {
namespace {

struct Held {
    std::recursive_mutex mutex;  // A test may run callbacks of the program.
    std::deque<std::pair<MPI_Request, Request*>> receives;
};

Held& held() {
    static auto* const instance = new Held;
    return *instance;
}

/// While it is false, MPI_Comm_free need not take the lock.
std::atomic<bool> has_held_any = false;

enum class Fate { skip, test, let_go };

/// Looks at up to `turns` held receives. Those that stay open go to the back of the queue.
void collect(Call& call, size_t turns, auto&& fate_of) {
    if (!has_held_any) return;
    const std::lock_guard lock(held().mutex);
    auto& receives = held().receives;
    for (turns = std::min(turns, receives.size()); turns > 0 && !receives.empty(); --turns) {
        auto [handle, request] = receives.front();
        receives.pop_front();
        const Fate fate = fate_of(*request);
        int done = 0;
        MPI_Status status{};
        if (fate != Fate::skip) PMPI_Request_get_status(handle, &done, &status);
        if (done == 0 && fate != Fate::let_go) {
            receives.emplace_back(handle, request);
            continue;
        }
        PMPI_Request_free(&handle);
        if (done != 0) end_freed_request(call, *request, status);  // Else it stays open.
    }
}

}  // namespace

void hold_freed_receive(Call& call, MPI_Request handle, Request& request) {
    has_held_any = true;
    const std::lock_guard lock(held().mutex);
    held().receives.emplace_front(handle, &request);
    // A few at a time, so that the cost of a call stays constant and the list still drains.
    collect(call, 3, [](const Request&) { return Fate::test; });
}

void release_freed_receives(Call& call, CommId comm) {
    // A persistent request holds on to its communicator even after it has arrived.
    collect(call, SIZE_MAX, [&](const Request& request) {
        return request.comm == comm && request.persistent_on != 0 ? Fate::let_go : Fate::skip;
    });
}

void release_freed_receives(Call& call) {
    collect(call, SIZE_MAX, [](const Request&) { return Fate::let_go; });
}

}  // namespace commtrail
