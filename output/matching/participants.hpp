// What both matchers know of those who take part: moments, requests, and which processes still have events to come.
#pragma once

#include <tsl/robin_map.h>

#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail {

/// An event, with the note that the caller gave for it.
template <typename Note>
struct Moment {
    LocationId location = LocationId::none;
    Ticks time{};
    Note note{};

    bool happened() const { return location != LocationId::none; }
};

/// Two words as the key of a hash map.
struct WordPair {
    uint64_t first = 0;
    uint64_t second = 0;

    template <typename High, typename Low>
    static uint64_t word(High high, Low low) {
        return uint64_t{static_cast<uint32_t>(high)} << 32 | static_cast<uint32_t>(low);
    }
    friend bool operator==(const WordPair&, const WordPair&) = default;

    /// One multiplication, inline: a message takes several look-ups, and the map uses the low bits alone.
    struct Hash {
        size_t operator()(const WordPair& key) const {
            const auto product =
                static_cast<unsigned __int128>(key.first ^ 0x9e3779b97f4a7c15) * (key.second ^ 0xd1b54a32d192ed03);
            return static_cast<size_t>(product >> 64) ^ static_cast<size_t>(product);
        }
    };
};
template <typename Value>
using WordPairMap = tsl::robin_map<WordPair, Value, WordPair::Hash>;

/// Requests belong to a process, not to a thread.
inline WordPair request_key(WorldRank process, RequestId request) {
    return {static_cast<uint64_t>(raw(process)), raw(request)};
}

class LiveProcesses {
public:
    explicit LiveProcesses(const Definitions& definitions) {
        for (const Location& location : definitions.locations) ++threads_.grow_to(location.rank);
    }
    /// True if that was its last thread.
    bool end_thread(WorldRank process) { return --threads_[process] == 0; }
    bool contains(WorldRank process) const { return threads_.contains(process) && threads_[process] > 0; }
    /// One more than the highest rank that has a location.
    size_t ranks() const { return threads_.size(); }

private:
    Table<WorldRank, uint32_t> threads_;
};

}  // namespace commtrail
