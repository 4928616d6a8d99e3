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

Request& RequestTable::add(uint64_t handle, const void* variable, journal::OpenHandle::Kind kind) {
    const BriefLock lock(busy_);
    void* slot = spare_ != nullptr ? std::exchange(spare_, spare_->next) : new_slot();
    auto* request = new (slot) Request;
    request->kind = kind;
    request->handle = handle;
    request->table = this;
    request->variable = variable;
    const auto known = queues_.find(handle);
    Queue& queue = known != queues_.end() ? known.value() : queues_[handle];
    request->previous = queue.last;
    (queue.last == nullptr ? queue.first : queue.last->next) = request;
    return *(queue.last = request);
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

[[gnu::always_inline]] inline Request* RequestTable::take_here(uint64_t handle, const void* variable) {
    const BriefLock lock(busy_);
    const auto known = queues_.find(handle);
    if (known == queues_.end() || known->second.first == nullptr) return nullptr;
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

Request* RequestTable::take(uint64_t handle, const void* variable) {
    if (Request* own = take_here(handle, variable)) return own;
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
    Queue& queue = request.table->queues_[request.handle];
    request.next = std::exchange(queue.first, &request);
    request.previous = nullptr;
    (request.next != nullptr ? request.next->previous : queue.last) = &request;
    if (request.next != nullptr && request.next->is_indexed) request.table->index(request);
}

void RequestTable::recycle(Request& request) {
    request.kind = journal::OpenHandle::Kind::unused;
    request.active = false;
    request.block_sizes.reset();
    const BriefLock lock(request.table->busy_);
    request.next = std::exchange(request.table->spare_, &request);
}

}  // namespace commtrail
