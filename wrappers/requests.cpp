#include "wrappers/requests.hpp"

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

Request& RequestTable::add(uint64_t handle, const void* variable, journal::Notice::Kind kind) {
    const BriefLock lock(busy_);
    void* slot = spare_ != nullptr ? std::exchange(spare_, spare_->next) : recorder().add_slot();
    auto* request = new (slot) Request;
    request->kind = kind;
    request->handle = handle;
    request->table = this;
    request->variable = variable;
    const auto known = queues_.find(handle);
    Queue& queue = known != queues_.end() ? known.value() : queues_[handle];
    (queue.first == nullptr ? queue.first : queue.last->next) = request;
    return *(queue.last = request);
}

[[gnu::always_inline]] inline Request* RequestTable::take_here(uint64_t handle, const void* variable) {
    const BriefLock lock(busy_);
    const auto known = queues_.find(handle);
    if (known == queues_.end() || known->second.first == nullptr) return nullptr;
    Queue& queue = known.value();
    // Requests that share a handle differ only in their variables. Where the program has copied it, the oldest goes.
    Request* before = nullptr;
    if (queue.first->variable != variable) {
        constexpr int most_compared = 8;
        Request* each = queue.first;
        for (int i = 0; i < most_compared && before == nullptr && each->next != nullptr; ++i, each = each->next) {
            if (each->next->variable == variable) before = each;
        }
    }
    Request*& link = before != nullptr ? before->next : queue.first;
    Request* taken = std::exchange(link, link->next);
    if (queue.last == taken) queue.last = before;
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
    if (request.next == nullptr) queue.last = &request;
}

void RequestTable::recycle(Request& request) {
    request.kind = journal::Notice::Kind::unused;
    request.shares.reset();
    const BriefLock lock(request.table->busy_);
    request.next = std::exchange(request.table->spare_, &request);
}

}  // namespace commtrail
