#include "output/clocks/causality.hpp"

#include "output/matching/matching.hpp"
#include "output/stream/ordered.hpp"

namespace commtrail {
namespace {

using journal::PlacedJournal;

constexpr size_t no_clock = SIZE_MAX;

double span(Ticks from, Ticks to) { return static_cast<double>(static_cast<int64_t>((to - from).value)); }

/// A message, in ticks since the trace began.
struct Flight {
    double sent = 0;
    double latency = 0;
};

/// The messages from one clock to another. Only those on the lower convex hull can bind a straight line.
class Route {
public:
    void add(Flight flight) {
        flights_.push_back(flight);
        if (flights_.size() > 2 * kept_ + 32) hull();
    }

    const std::vector<Flight>& hull() {
        std::sort(flights_.begin(), flights_.end(), [](const Flight& a, const Flight& b) {
            return std::pair(a.sent, a.latency) < std::pair(b.sent, b.latency);
        });
        kept_ = 0;
        for (const Flight next : flights_) {
            while (kept_ >= 2 && !is_below(flights_[kept_ - 2], flights_[kept_ - 1], next)) --kept_;
            flights_[kept_++] = next;
        }
        flights_.resize(kept_);
        return flights_;
    }

private:
    static bool is_below(const Flight& left, const Flight& middle, const Flight& right) {
        return (middle.latency - left.latency) * (right.sent - left.sent) <
               (right.latency - left.latency) * (middle.sent - left.sent);
    }

    std::vector<Flight> flights_;
    size_t kept_ = 0;
};

struct NoNote {};

struct Traffic : MessageSink<NoNote> {
    Traffic(Trace& trace, const Table<WorldRank, size_t>& clocks)
        : clocks(clocks), origin(trace.definitions().timeline.begin) {
        MessageMatcher<NoNote> matcher(trace, *this);
        OrderedEvents(trace).for_each([&](LocationId at, const Event& event) { matcher.add(at, event, {}); },
                                      [&](LocationId at) { matcher.ended(at); });
        matcher.finish();
    }

    void matched(const Message<NoNote>& message) final {
        const size_t from = clocks[message.from];
        const size_t to = clocks[message.to];
        if (from == to || from == no_clock || to == no_clock) return;
        const Flight flight{span(origin, message.sent.time), span(message.sent.time, message.received.time)};
        routes[{from, to}].add(flight);
        early += flight.latency < 0 ? 1 : 0;
        first = std::min(first, flight.sent);
        last = std::max(last, flight.sent + 1);
    }

    /// 0 at the first message, and 1 at the last.
    double progress(double time) const { return (time - first) / (last - first); }

    const Table<WorldRank, size_t>& clocks;
    Ticks origin;
    std::map<std::pair<size_t, size_t>, Route> routes;
    uint64_t early = 0;
    double first = HUGE_VAL;
    double last = -HUGE_VAL;
};

/// What is added to a clock at the first message and at the last.
struct Correction {
    double start = 0;
    double end = 0;

    double at(double progress) const { return start + (end - start) * progress; }
    void push(double progress, double amount) {
        start += (1 - progress) * amount;
        end += progress * amount;
    }
};

/// Solves the inequalities by relaxation: each early message in turn pushes its two clocks apart. Clock 0 stays. If
/// that does not settle, the corrections under which the earliest message was least early win.
std::vector<Correction> solve(Traffic& traffic, size_t clocks) {
    constexpr double margin = 4;  // For rounding.
    constexpr double overshoot = 1.5;
    constexpr uint64_t most_steps = 100'000'000;
    struct Bound {
        size_t from, to;
        double sent, received, latency;
    };
    std::vector<Bound> bounds;
    for (auto& [ends, route] : traffic.routes) {
        for (const Flight& flight : route.hull()) {
            bounds.push_back({ends.first, ends.second, traffic.progress(flight.sent),
                              traffic.progress(flight.sent + flight.latency), flight.latency});
        }
    }
    std::vector<Correction> now(clocks);
    std::vector<Correction> best = now;
    const auto lack = [&](const Bound& bound) {
        return now[bound.from].at(bound.sent) - now[bound.to].at(bound.received) - bound.latency + margin;
    };
    const auto weight = [](size_t clock, double at) { return clock == 0 ? 0 : at * at + (1 - at) * (1 - at); };
    double least = HUGE_VAL;
    for (uint64_t steps = 0; steps < most_steps; steps += bounds.size() + clocks) {
        double worst = 0;
        for (const Bound& bound : bounds) worst = std::max(worst, lack(bound));
        if (worst < least) std::tie(least, best) = std::pair(worst, now);
        if (worst < 1) break;
        for (const Bound& bound : bounds) {
            const double missing = lack(bound);
            if (missing <= 0) continue;
            const double push =
                overshoot * missing / (weight(bound.from, bound.sent) + weight(bound.to, bound.received));
            if (bound.from != 0) now[bound.from].push(bound.sent, -push);
            if (bound.to != 0) now[bound.to].push(bound.received, push);
        }
    }
    return best;
}

/// Where messages are missing from the middle, sends and receives pair up wrongly, and prove nothing.
bool has_all_messages(const PlacedJournal& process) {
    const auto has_holes = [](const auto& thread) { return thread.second.has_holes(); };
    return !process.journal.identity().paused &&
           std::none_of(process.journal.threads.begin(), process.journal.threads.end(), has_holes);
}

}  // namespace

uint64_t restore_causality(Trace& trace, std::span<PlacedJournal* const> processes, const PlacedJournal& reference) {
    std::map<Uuid, size_t> numbers{{reference.journal.identity().clock, 0}};
    Table<WorldRank, size_t> clocks;
    while (clocks.size() < trace.definitions().processes.size()) clocks.add(no_clock);
    std::vector<std::pair<Ticks, Ticks>> lives;
    for (const PlacedJournal* process : processes) {
        const size_t clock = numbers.try_emplace(process->journal.identity().clock, numbers.size()).first->second;
        if (has_all_messages(*process)) clocks[process->rank] = clock;
        lives.resize(numbers.size(), {Ticks{UINT64_MAX}, Ticks{}});
        lives[clock].first = std::min(lives[clock].first, process->begin());
        lives[clock].second = std::max(lives[clock].second, process->end + Ticks{1});
    }
    if (numbers.size() == 1) return 0;
    // The hull leaves out a message's own duration, which a later pass makes up for.
    constexpr int most_passes = 3;
    for (int pass = 0;; ++pass) {
        Traffic traffic(trace, clocks);
        if (traffic.early == 0 || pass == most_passes) return traffic.early;
        const std::vector<Correction> corrections = solve(traffic, numbers.size());
        for (PlacedJournal* process : processes) {
            const size_t clock = numbers[process->journal.identity().clock];
            const auto corrected = [&](Ticks local) {
                const Ticks time = process->clock.to_trace(local);
                const double added = corrections[clock].at(traffic.progress(span(traffic.origin, time)));
                return ClockOffset{local, static_cast<int64_t>((time - local).value) + std::llround(added)};
            };
            const ClockCorrection line{corrected(lives[clock].first), corrected(lives[clock].second)};
            if (clock != 0 && line.slope() > -0.99) process->clock = line;
        }
    }
}

}  // namespace commtrail
