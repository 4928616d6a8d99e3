// The requests that are open, by handle. Each thread has a table of its own, and looks in the others only for a
// request that another thread started.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "output/journal/format.hpp"
#include "wrappers/runtime/brief_lock.hpp"
#include "wrappers/runtime/hashing.hpp"

namespace commtrail {

class RequestTable;

/// Lives in a slot of the journal's table of open handles, where `commtrail status` reads it.
struct Request : journal::OpenHandle {
    Request* next = nullptr;
    Request* previous = nullptr;
    RequestTable* table = nullptr;
    const void* variable = nullptr;  ///< Where the program had MPI store the handle.
    Bytes sent{};
    Bytes received{};
    /// Of MPI_Isendrecv, whose receive is `request`: its send. Of RMA and I/O: the operation's id.
    uint64_t second = 0;
    /// The window, the file, or the communicator that MPI_Comm_idup makes.
    uint32_t object = UINT32_MAX;

    bool neighbourhood = false;
    bool in_place = false;
    bool is_indexed = false;
    uint64_t persistent_on = 0;  ///< The key of the communicator of a persistent send or receive, or 0.

    std::unique_ptr<std::vector<event::BlockSizes>> block_sizes;  ///< Of a persistent collective.
};
static_assert(sizeof(Request) <= journal::slot_size);

class RequestTable {
public:
    /// Tables are never destroyed.
    RequestTable();
    /// Gives the memory for a new request, which is never freed.
    static inline void* (*new_slot)() = [] { return operator new(journal::slot_size); };

    /// MPI may give one handle to many requests that are already complete, so a handle has a queue.
    [[gnu::always_inline]] Request& add(uint64_t handle, const void* variable, journal::OpenHandle::Kind kind) {
        const BriefLock lock(busy_);
        auto* request = new (spare_ != nullptr ? std::exchange(spare_, spare_->next) : new_slot()) Request;
        request->kind = kind;
        request->handle = handle;
        request->table = this;
        request->variable = variable;
        if (!put_alone(*request)) enqueue(*request);
        return *request;
    }
    /// Takes the request out of the table, so that no other call finds it. Null for a handle that is not known.
    [[gnu::always_inline]] Request* take(uint64_t handle, const void* variable) {
        Request* own = take_here(handle, variable);
        return own != nullptr ? own : take_elsewhere(handle, variable);
    }
    /// For a request that MPI has given a new handle.
    void rename(uint64_t handle, uint64_t new_handle);
    /// Undoes `take`.
    static void put_back(Request& request);
    /// Ends a request that was taken.
    [[gnu::always_inline]] static void recycle(Request& request) {
        request.kind = journal::OpenHandle::Kind::unused;
        request.active = false;
        request.block_sizes.reset();
        const BriefLock lock(request.table->busy_);
        request.next = std::exchange(request.table->spare_, &request);
    }

private:
    struct Queue {
        Request* first = nullptr;
        Request* last = nullptr;
    };

    /// Of the handles with one hash. A request stands here while it is the only one. Otherwise all are in their queues.
    struct Bucket {
        Request* only = nullptr;
        size_t queued = 0;
    };

    Bucket& bucket_of(uint64_t handle) { return buckets_[KeyHash()(handle) % buckets_.size()]; }
    [[gnu::always_inline]] bool put_alone(Request& request) {
        Bucket& bucket = bucket_of(request.handle);
        if (bucket.only != nullptr || bucket.queued != 0) return false;
        bucket.only = &request;
        return true;
    }
    [[gnu::always_inline]] Request* take_here(uint64_t handle, const void* variable) {
        const BriefLock lock(busy_);
        Bucket& bucket = bucket_of(handle);
        if (bucket.only != nullptr && bucket.only->handle == handle) return std::exchange(bucket.only, nullptr);
        return bucket.queued != 0 ? dequeue(handle, variable) : nullptr;
    }
    /// Counts one more request in it.
    Queue& queue_for(uint64_t handle);
    void enqueue(Request& request);
    Request* dequeue(uint64_t handle, const void* variable);
    Request* take_elsewhere(uint64_t handle, const void* variable);
    Request* stored_in(const void* variable, const Queue& queue);
    void index(Request& request);

    std::atomic<bool> busy_ = false;
    std::array<Bucket, 256> buckets_{};
    /// Empty queues stay: MPI uses its handles again and again.
    tsl::robin_map<uint64_t, Queue, KeyHash> queues_;
    /// Requests that share a handle, by variable. In a queue, the indexed requests come first.
    tsl::robin_map<uint64_t, Request*, KeyHash> by_variable_;
    Request* spare_ = nullptr;
    RequestTable* older_ = nullptr;
};

}  // namespace commtrail
