// What the tracer knows about each MPI handle of one kind. Finding a handle takes no lock.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <atomic>
#include <utility>
#include <vector>

#include "wrappers/runtime/brief_lock.hpp"
#include "wrappers/runtime/hashing.hpp"

namespace commtrail {

/// Entries are used again and never freed, so a reader may look at any that `recent_` has ever held. MPI forbids
/// freeing a handle while another thread passes it to a call, so the entry that matches is stable.
template <typename Handle, typename State>
class HandleTable {
public:
    [[gnu::always_inline]] State* find(Handle handle) {
        const uint64_t key = key_of(handle);
        Entry* entry = recent_[slot_of(key)].load(std::memory_order_acquire);
        if (entry != nullptr && entry->key.load(std::memory_order_acquire) == key) [[likely]]
            return entry;
        return search(key);
    }

    State& insert(Handle handle, State&& state) {
        const uint64_t key = key_of(handle);
        const BriefLock lock(busy_);
        std::vector<Entry*>& spare = locked().spare;
        if (spare.empty()) spare.push_back(new Entry);
        Entry* entry = spare.back();
        spare.pop_back();
        static_cast<State&>(*entry) = std::move(state);
        // MPI has reused a handle that another thread has freed and is about to erase.
        if (Entry* earlier = std::exchange(locked().entries[key], entry)) earlier->key = no_key;
        entry->key.store(key, std::memory_order_release);
        recent_[slot_of(key)].store(entry, std::memory_order_release);
        return *entry;
    }

    /// `state` came from `find`, before MPI freed its handle.
    void erase(State& state) {
        auto& entry = static_cast<Entry&>(state);
        const BriefLock lock(busy_);
        locked().entries.erase(entry.key.exchange(no_key));
        locked().spare.push_back(&entry);
    }

private:
    static constexpr uint64_t no_key = UINT64_MAX;

    struct Entry : State {
        std::atomic<uint64_t> key = no_key;
    };
    struct Locked {
        tsl::robin_map<uint64_t, Entry*, KeyHash> entries;
        std::vector<Entry*> spare;
    };

    /// Never destroyed. There is one table of each type.
    static Locked& locked() {
        static auto* const instance = new Locked;
        return *instance;
    }

    size_t slot_of(uint64_t key) const { return KeyHash()(key) % recent_.size(); }

    [[gnu::noinline]] State* search(uint64_t key) {
        const BriefLock lock(busy_);
        const auto found = locked().entries.find(key);
        if (found == locked().entries.end()) return nullptr;
        recent_[slot_of(key)].store(found->second, std::memory_order_release);
        return found->second;
    }

    std::array<std::atomic<Entry*>, 4096> recent_{};
    std::atomic<bool> busy_ = false;
};

}  // namespace commtrail
