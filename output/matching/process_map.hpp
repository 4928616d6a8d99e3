// A map whose entries each belong to a process and come and go quickly, as requests and channels do.
#pragma once

#include <array>

#include "output/matching/participants.hpp"

namespace commtrail {

/// The first entries of a process lie side by side, and only the rest in a hash map. With thousands of ranks, each
/// look-up in one large map would wait for memory.
template <typename Value>
class ProcessMap {
public:
    explicit ProcessMap(size_t processes) : near_(processes + 1) {}

    /// Null if absent. Valid until the next change. `key` alone must tell entries apart, and fix `process`.
    Value* find(WorldRank process, const WordPair& key) {
        Near& near = near_of(process);
        for (uint32_t i = 0; i < near.size; ++i) {
            if (near.entries[i].first == key) return &near.entries[i].second;
        }
        if (near.far == 0) return nullptr;
        const auto found = far_.find(key);
        return found == far_.end() ? nullptr : &found.value();
    }

    /// `key` must be absent.
    Value& insert(WorldRank process, const WordPair& key, Value value) {
        Near& near = near_of(process);
        if (near.size < near.entries.size()) return (near.entries[near.size++] = {key, value}).second;
        ++near.far;
        return far_[key] = value;
    }

    /// `key` must be present.
    void erase(WorldRank process, const WordPair& key) {
        Near& near = near_of(process);
        for (uint32_t i = 0; i < near.size; ++i) {
            if (near.entries[i].first != key) continue;
            near.entries[i] = near.entries[--near.size];
            return;
        }
        --near.far;
        far_.erase(key);
    }

    /// Empties the map.
    std::vector<Value> take_all() {
        std::vector<Value> all;
        for (Near& near : near_) {
            for (uint32_t i = 0; i < near.size; ++i) all.push_back(near.entries[i].second);
            near.size = near.far = 0;
        }
        for (const auto& entry : far_) all.push_back(entry.second);
        far_.clear();
        return all;
    }

    void expect(WorldRank process) { __builtin_prefetch(&near_of(process)); }

private:
    struct alignas(64) Near {
        uint32_t size = 0;
        uint32_t far = 0;
        std::array<std::pair<WordPair, Value>, 13> entries;
    };

    /// The last one serves all ranks that the trace does not have.
    Near& near_of(WorldRank process) { return near_[std::min(static_cast<size_t>(raw(process)), near_.size() - 1)]; }

    std::vector<Near> near_;
    WordPairMap<Value> far_;
};

}  // namespace commtrail
