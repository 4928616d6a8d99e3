// What one thread measures as it replays, beside what was recorded. Times are in nanoseconds.
#pragma once

#include <bit>
#include <memory>
#include <string>

#include "tools/replay/plan/script.hpp"

namespace commtrail::replay {

/// Counts times in buckets that are 1/32 of a power of two wide, so a percentile is right to 1.6%.
class Histogram {
public:
    static constexpr unsigned detail_bits = 5;
    static constexpr size_t buckets = size_t{64 - detail_bits + 1} << detail_bits;

    void add(uint64_t time) {
        const auto shift = static_cast<unsigned>(std::bit_width(time >> (detail_bits + 1)));
        ++counts[(size_t{shift} << detail_bits) + (time >> shift)];
    }
    uint64_t total() const;
    /// The least time that `fraction` of all do not exceed.
    double percentile(double fraction) const;

    std::array<uint64_t, buckets> counts{};
};

/// From the start of a send or receive to its completion.
struct Latencies {
    Histogram recorded;
    Histogram replayed;
};

/// Class c holds the sizes from 2^(c-1) to 2^c - 1 bytes.
inline constexpr size_t size_classes = 64;

struct CallTimes {
    uint64_t calls = 0;
    uint64_t recorded = 0;
    uint64_t replayed = 0;
};

struct Counts {
    int64_t messages = 0;  ///< Those sent.
    int64_t bytes = 0;
    int64_t collectives = 0;
    int64_t transfers = 0;
    int64_t checked = 0;
    int64_t faulty = 0;
};

struct Measurements : Counts {
    std::vector<CallTimes> calls;  ///< By CallId.
    /// By size class, then direction.
    std::array<std::unique_ptr<Latencies>, 2 * size_classes> latencies;
    int64_t finished = 0;
    std::vector<std::string> faults;  ///< The first few.

    Latencies& latencies_of(size_t index) {
        if (latencies[index] == nullptr) [[unlikely]]
            latencies[index] = std::make_unique<Latencies>();
        return *latencies[index];
    }
    Latencies& latencies_of(Bytes size, Direction direction) {
        return latencies_of(2 * std::bit_width(size.value) + raw(direction));
    }
};

/// The start or the completion of a send or receive, for -v and --log.
struct MessageEvent {
    int64_t time = 0;
    int64_t started = 0;
    Ticks recorded_begin{};
    uint64_t recorded_done = 0;
    Bytes bytes{};
    CallAtSite call{};
    CommId comm{};
    WorldRank peer{};
    Tag tag{};
    Direction direction{};
    bool starts = false;
};

}  // namespace commtrail::replay
