// The events of many locations, merged in time order.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "output/stream/trace.hpp"

namespace commtrail {

/// A thread of its own reads and merges a little ahead of the caller. Memory is a few MB plus a small batch and one
/// EventReader per location. Events with equal times come in the order of the locations, and each location's in its
/// own.
///
///     OrderedEvents(trace).for_each([&](LocationId location, const Event& event) { ... });
class OrderedEvents {
public:
    explicit OrderedEvents(Trace& trace);
    OrderedEvents(Trace& trace, std::vector<LocationId> locations);
    ~OrderedEvents();

    /// Calls `visit(location, event)` for each event, and `ended(location)` after the last one of each location, or
    /// at the start if it has none. What a reader throws comes out here, after the events that were merged before it.
    template <typename Visit, typename Ended>
    void for_each(Visit&& visit, Ended&& ended) {
        for (std::span<const Item> block; !stopped_ && !(block = next_block()).empty();) {
            end_ = block.data() + block.size();
            for (const Item& item : block) {
                current_ = &item;
                __builtin_prefetch(&item + 32);  // The other thread wrote it.
                if (item.ends_location) [[unlikely]] {
                    ended(item.location);
                } else {
                    visit(item.location, item.event);
                }
                if (stopped_) return;
            }
        }
    }
    template <typename Visit>
    void for_each(Visit&& visit) {
        for_each(visit, [](LocationId) {});
    }
    /// The location of the event that comes `events` after the one being visited, or none if that is not known yet.
    /// A visitor with much state for each location can fetch it ahead.
    LocationId coming(ptrdiff_t events) const {
        return end_ - current_ > events ? current_[events].location : LocationId::none;
    }
    /// Makes `for_each` return when the current visit does.
    void stop() { stopped_ = true; }

private:
    struct alignas(64) Item {
        Event event;
        LocationId location;
        bool ends_location;
    };
    class Merge;
    class ReadAhead;

    std::span<const Item> next_block();

    std::unique_ptr<ReadAhead> ahead_;
    const Item* current_ = nullptr;
    const Item* end_ = nullptr;
    bool stopped_ = false;
};

}  // namespace commtrail
