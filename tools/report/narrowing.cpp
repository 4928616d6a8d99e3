#include "tools/report/narrowing.hpp"

#include "output/base/error.hpp"

namespace commtrail::cli {

std::vector<Option> Narrowing::options(std::vector<Option> own) {
    own.insert(own.end(),
               {ranks_option(),
                {"--from", "SECONDS", "Only the time from here on, counted from the start of the trace", &from},
                {"--to", "SECONDS", "Only the time up to here", &to},
                {"--top", "N", "Print at most this many rows of each table; 0 for all", &top},
                {"--json", "", "Print JSON, with all rows", &json}});
    return own;
}

analysis::Scope Narrowing::scope(const Trace& trace) const {
    const Definitions& definitions = trace.definitions();
    const Timeline& clock = definitions.timeline;
    const std::vector<LocationId> locations = span().locations(trace);
    const double length = clock.seconds(clock.end - clock.begin);
    if (from && *from > length) throw Error("--from {} is after the end of the trace, which lasts {} s", *from, length);

    analysis::Scope scope;
    const auto time_at = [&](double seconds) {
        return clock.begin + analysis::scaled(Ticks{clock.ticks_per_second}, seconds);
    };
    if (from) scope.from = time_at(*from);
    if (to && *to < length) scope.to = time_at(*to);
    if (ranks.empty()) return scope;
    scope.ranks.resize(definitions.processes.size() + 1);
    for (const LocationId id : locations)
        scope.ranks.at(static_cast<size_t>(raw(definitions.locations[id].rank))) = true;
    return scope;
}

size_t Narrowing::most_rows(size_t usually) const {
    if (!top) return usually;
    if (*top < 0) throw Error("--top takes a number of rows, not {}", *top);
    return *top == 0 ? SIZE_MAX : static_cast<size_t>(*top);
}

}  // namespace commtrail::cli
