#include "wrappers/handles/requests.hpp"

#include <utility>

namespace commtrail {
namespace {

std::atomic<RequestTable*> newest_table = nullptr;
/// Where a handle was last found by another thread, which may be polling it.
std::array<std::atomic<RequestTable*>, 4096> hints{};

}  // namespace

RequestTable::RequestTable() : older_(newest_table.load()) {
    while (!newest_table.compare_exchange_weak(older_, this)) {
    }
}

RequestTable::Queue& RequestTable::queue_for(uint64_t handle) {
    Bucket& bucket = bucket_of(handle);
    if (Request* only = std::exchange(bucket.only, nullptr)) enqueue(*only);
    ++bucket.queued;
    const auto known = queues_.find(handle);
    return known != queues_.end() ? known.value() : queues_[handle];
}

void RequestTable::enqueue(Request& request) {
    Queue& queue = queue_for(request.handle);
    request.next = nullptr;
    request.previous = queue.last;
    (queue.last == nullptr ? queue.first : queue.last->next) = &request;
    queue.last = &request;
}

void RequestTable::index(Request& request) {
    request.is_indexed = true;
    by_variable_[key_of(request.variable)] = &request;
}

/// Requests that share a handle differ only in their variables. Where the program has copied the handle, the oldest
/// request is taken.
[[gnu::noinline]] Request* RequestTable::stored_in(const void* variable, const Queue& queue) {
    for (Request* each = queue.last; each != nullptr && !each->is_indexed; each = each->previous) index(*each);
    const auto found = by_variable_.find(key_of(variable));
    return found != by_variable_.end() && found->second->handle == queue.first->handle ? found->second : queue.first;
}

Request* RequestTable::dequeue(uint64_t handle, const void* variable) {
    const auto known = queues_.find(handle);
    if (known == queues_.end() || known->second.first == nullptr) return nullptr;
    --bucket_of(handle).queued;
    Queue& queue = known.value();
    Request* taken =
        queue.first->variable == variable || queue.first == queue.last ? queue.first : stored_in(variable, queue);
    (taken->previous != nullptr ? taken->previous->next : queue.first) = taken->next;
    (taken->next != nullptr ? taken->next->previous : queue.last) = taken->previous;
    if (std::exchange(taken->is_indexed, false)) [[unlikely]] {
        const auto entry = by_variable_.find(key_of(taken->variable));
        if (entry != by_variable_.end() && entry->second == taken) by_variable_.erase(entry);
    }
    return taken;
}

Request* RequestTable::take_elsewhere(uint64_t handle, const void* variable) {
    std::atomic<RequestTable*>& hint = hints[KeyHash()(handle) % hints.size()];
    RequestTable* hinted = hint.load(std::memory_order_acquire);
    if (Request* found = hinted != nullptr ? hinted->take_here(handle, variable) : nullptr) return found;
    for (RequestTable* other = newest_table; other != nullptr; other = other->older_) {
        if (Request* found = other->take_here(handle, variable)) {
            hint.store(other, std::memory_order_release);
            return found;
        }
    }
    return nullptr;
}

void RequestTable::rename(uint64_t handle, uint64_t new_handle) {
    Request* request = take(handle, nullptr);
    if (request == nullptr) return;
    request->handle = new_handle;
    put_back(*request);
}

void RequestTable::put_back(Request& request) {
    const BriefLock lock(request.table->busy_);
    if (request.table->put_alone(request)) return;
    Queue& queue = request.table->queue_for(request.handle);
    request.next = std::exchange(queue.first, &request);
    request.previous = nullptr;
    (request.next != nullptr ? request.next->previous : queue.last) = &request;
    if (request.next != nullptr && request.next->is_indexed) request.table->index(request);
}

}  // namespace commtrail
