#include "output/matching/common_start.hpp"

#include <algorithm>
#include <functional>

namespace commtrail {

Ticks common_start(Trace& trace) {
    const Definitions& definitions = trace.definitions();
    if (std::none_of(definitions.gaps.begin(), definitions.gaps.end(), std::mem_fn(&Gap::may_hide_the_start)))
        return {};
    const auto is_drop = [](const Event& event) { return std::holds_alternative<event::Dropped>(event.body); };
    const auto is_start = [&](const Event& event) {
        return is_drop(event) || std::holds_alternative<event::Enter>(event.body);
    };
    Ticks start{1};
    std::vector<Event> batch;
    definitions.locations.for_each([&](LocationId id, const Location& location) {
        if (!trace.events(id)->read(batch, 16)) return;
        const auto first = std::find_if(batch.begin(), batch.end(), is_start);
        if (first == batch.end()) return;
        // A further thread with so few events has more likely begun late than lost any.
        constexpr uint64_t few = 1000;
        if (location.thread == 0 || location.events >= few || is_drop(*first)) start = std::max(start, first->time);
    });
    return start;
}

}  // namespace commtrail
