// What a page draws of a run, in bounded space: all calls and messages of a small trace; of a large one the longest,
// over a grid that sums up all of them.
#pragma once

#include <utility>

#include "output/matching/matching.hpp"
#include "tools/analysis/call.hpp"

namespace commtrail::analysis {

/// Keeps the items with the greatest `weight()`.
template <typename Item>
class Heaviest {
public:
    explicit Heaviest(size_t most) : most_(most) {}

    void offer(const Item& item) {
        ++offered_;
        if (item.weight() < lightest_) return;
        items_.push_back(item);
        if (items_.size() == 2 * most_) trim();
    }
    void trim() {
        if (items_.size() <= most_) return;
        std::nth_element(items_.begin(), items_.begin() + static_cast<ptrdiff_t>(most_), items_.end(),
                         [](const Item& a, const Item& b) { return a.weight() > b.weight(); });
        lightest_ = items_[most_].weight() + Ticks{1};
        items_.resize(most_);
    }
    const std::vector<Item>& items() const { return items_; }
    uint64_t offered() const { return offered_; }

private:
    size_t most_;
    std::vector<Item> items_;
    Ticks lightest_{};
    uint64_t offered_ = 0;
};

/// What the partner of a wait spent most of its excess on.
enum class OriginKind : uint8_t { unknown, computation, call, wait };

class TimelineRecorder {
public:
    struct Bar : Stretch {
        ContextId context = ContextId::none;
        uint32_t depth = 0;  ///< Of a user region among the others.
        Ticks waiting_since{};
        Ticks waited_until{};

        Ticks weight() const { return end - waiting_since; }
    };
    struct Arrow {
        LocationId from = LocationId::none;
        LocationId to = LocationId::none;
        Ticks sent{};
        Ticks received{};
        Ticks waited{};

        Ticks weight() const { return waited; }
    };
    struct Cell {
        Ticks mpi{};
        Ticks waiting{};
    };

    TimelineRecorder(const Definitions& definitions, const Scope& scope);

    void add_call(const Stretch& call, ContextId context, Ticks waiting_since, Ticks waited_until);
    void add_region(const Stretch& region, ContextId context, uint32_t depth);
    void add_message(const Arrow& arrow);
    void add_message(const Message<CallRef>& message) {
        add_message({message.sent.location, message.received.location, message.sent.time, message.received.time,
                     without(message.sent.time, message.received.note->waiting_since)});
    }
    void add_wait(const Call& /*call*/, const Call::Cause& /*cause*/, const Stretch& /*wait*/,
                  const Stretch& /*origin*/, OriginKind /*kind*/) {}
    void finish();

    Scope shown;                    ///< The scope, cut down to the trace's own time.
    std::vector<LocationId> lanes;  ///< The locations in scope.
    std::vector<int32_t> lane_of;   ///< By location; -1 where out of scope.
    size_t columns = 0;
    Ticks column_width{};
    std::vector<Cell> grid;  ///< A lane after the other.
    Heaviest<Bar> calls{100'000};
    Heaviest<Bar> regions{20'000};
    Heaviest<Arrow> messages{40'000};

private:
    void paint(LocationId location, Ticks begin, Ticks end, Ticks Cell::*what);
};

}  // namespace commtrail::analysis
