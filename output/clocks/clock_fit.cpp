// Each clock gets an addition to its line, which is linear between knots that all clocks share. Each flight is an
// inequality on those additions. Each early flight in turn pushes its two clocks apart. Where that leaves some early,
// a knot is put near the earliest, which is where a clock has changed its rate.
#include "output/clocks/clock_fit.hpp"

#include <random>

namespace commtrail {
namespace {

constexpr double room_for_rounding = 4;
constexpr size_t most_knots = 512;
constexpr uint64_t most_steps = 200'000'000;

double span(Ticks from, Ticks to) { return static_cast<double>(static_cast<int64_t>((to - from).value)); }

class Solver {
public:
    Solver(std::span<const ClockLine> clocks, const std::vector<Flight>& flights, uint64_t& steps_left)
        : clocks_(clocks), origin_(clocks[1].line.start.on_trace()), steps_left_(steps_left) {
        std::vector<double> times;
        for (const ClockLine& clock : clocks.subspan(1))
            times.insert(times.end(),
                         {span(origin_, clock.line.start.on_trace()), span(origin_, clock.line.end.on_trace())});
        for (const Flight& flight : flights) {
            bounds_.push_back({moment(flight.from, flight.sent), moment(flight.to, flight.received)});
            times.insert(times.end(), {bounds_.back().sent.time, bounds_.back().received.time});
        }
        // In the order of time, neighbours would undo each other's pushes. The seed is fixed, and so is the result.
        std::shuffle(bounds_.begin(), bounds_.end(), std::minstd_rand());  // NOLINT(cert-msc*)
        const auto [first, last] = std::minmax_element(times.begin(), times.end());
        knots_ = {*first, *last + 1};
        added_.resize(2 * clocks.size());
        place_bounds();
    }

    /// Returns whether no flight is early any more.
    bool solve(double least_latency) {
        const double aim = std::max(room_for_rounding, least_latency);
        for (compromise(aim); !relax(room_for_rounding); compromise(aim)) {
            if (steps_left_ == 0 || !add_knots()) return false;
        }
        // So far the tightest flights take no time at all. The truth is nearer if they take as long as they must.
        for (const double share : {0.9, 0.6, 0.3}) {
            if (least_latency * share <= room_for_rounding || relax(least_latency * share)) break;
        }
        return true;
    }

    /// Empty if it would make the clock run backwards.
    std::optional<ClockCorrection> correction(size_t clock) const {
        const ClockCorrection& line = clocks_[clock].line;
        const auto added = [&](size_t knot) { return added_[knot * clocks_.size() + clock]; };
        const auto offset_at = [&](double time, double addition) {
            const Ticks local = line.to_local(origin_ + Ticks{static_cast<uint64_t>(std::llround(time))});
            return ClockOffset{local,
                               static_cast<int64_t>((line.to_trace(local) - local).value) + std::llround(addition)};
        };
        std::vector<ClockOffset> offsets;
        bool has_moved = false;
        for (size_t knot = 0; knot < knots_.size(); ++knot) {
            offsets.push_back(offset_at(knots_[knot], added(knot)));
            has_moved = has_moved || added(knot) != 0;
        }
        // Readers extrapolate the outer pieces, which may be short and steep. These run beside the line.
        if (knots_.size() > 2) {
            const double reach = std::min((knots_.back() - knots_.front()) / 16, span({}, offsets.front().local) / 16);
            offsets.insert(offsets.begin(), offset_at(knots_.front() - reach, added(0)));
            offsets.push_back(offset_at(knots_.back() + reach, added(knots_.size() - 1)));
        }
        const auto stands_still = [](const ClockOffset& a, const ClockOffset& b) {
            return b.local <= a.local || b.on_trace() <= a.on_trace();
        };
        if (!has_moved) return line;
        if (std::adjacent_find(offsets.begin(), offsets.end(), stands_still) != offsets.end()) return std::nullopt;
        return ClockCorrection::through(offsets);
    }

private:
    struct Moment {
        uint32_t clock = 0;
        double time = 0;      ///< By the clock's line.
        size_t knot = 0;      ///< The last one before it.
        double progress = 0;  ///< From that knot to the next, 0 to 1.
    };
    struct Bound {
        Moment sent;
        Moment received;
    };

    Moment moment(uint32_t clock, Ticks local) const {
        return {clock, span(origin_, clocks_[clock].line.to_trace(local))};
    }

    void place_bounds() {
        for (Bound& bound : bounds_) {
            for (Moment* at : {&bound.sent, &bound.received}) {
                at->knot = std::upper_bound(knots_.begin(), knots_.end(), at->time) - knots_.begin() - 1;
                at->progress = (at->time - knots_[at->knot]) / (knots_[at->knot + 1] - knots_[at->knot]);
            }
        }
    }

    double addition(const Moment& at) const {
        const double* before = &added_[at.knot * clocks_.size() + at.clock];
        return before[0] + (before[clocks_.size()] - before[0]) * at.progress;
    }
    double latency(const Bound& bound) const {
        return bound.received.time + addition(bound.received) - bound.sent.time - addition(bound.sent);
    }

    /// How much of a push goes to the knot before a moment, and to the one after it. Measured offsets do not move.
    std::pair<double, double> shares(const Moment& at) const {
        if (at.clock == 0 && !first_may_move_) return {0, 0};
        const uint32_t measured = at.clock == 0 ? 2 : clocks_[at.clock].measured;
        return {at.knot == 0 && measured >= 1 ? 0 : 1 - at.progress,
                at.knot + 2 == knots_.size() && measured >= 2 ? 0 : at.progress};
    }

    /// The squared length of the shares, by which a push of 1 lengthens the flight.
    double weight(const Bound& bound) const {
        const auto [a, b] = shares(bound.sent);
        const auto [c, d] = shares(bound.received);
        return a * a + b * b + c * c + d * d;
    }
    void push(const Moment& at, double amount) {
        const auto [before, after] = shares(at);
        added_[at.knot * clocks_.size() + at.clock] += before * amount;
        added_[(at.knot + 1) * clocks_.size() + at.clock] += after * amount;
    }
    void push_apart(const Bound& bound, double amount) {
        push(bound.sent, -amount);
        push(bound.received, amount);
    }

    /// Tries to make all flights take `margin`. Changes nothing if that fails, since pushes that go on for long throw
    /// knots with little evidence far off.
    bool relax(double margin) {
        constexpr double overshoot = 1.5;
        constexpr int patience = 12;
        constexpr double least_weight = 0.25;
        const std::vector<double> before = added_;
        double least = HUGE_VAL;
        for (int idle = 0; idle < patience && take_steps(); ++idle) {
            double worst = 0;
            for (const Bound& bound : bounds_) {
                const double lack = margin - latency(bound);
                if (lack <= 0) continue;
                worst = std::max(worst, lack);
                push_apart(bound, overshoot * lack / std::max(weight(bound), least_weight));
            }
            if (worst < 1) return true;
            if (worst < 0.9 * least) std::tie(least, idle) = std::pair(worst, 0);
        }
        added_ = before;
        return false;
    }

    /// Moves to where the squares of what flights lack have the least sum. A round is Hildreth's method, in which a
    /// flight takes back a push that it no longer needs. So no knot moves further than it must.
    void compromise(double margin) {
        constexpr int sweeps_in_round = 6;
        // Among many clocks, a push would take long to get from the first to all others. They follow it at the end.
        first_may_move_ = clocks_.size() > 32;
        std::vector<double> pushed;
        for (double before = HUGE_VAL;;) {
            pushed.assign(bounds_.size(), 0);
            for (int sweep = 0; sweep < sweeps_in_round && take_steps(); ++sweep) {
                for (size_t i = 0; i < bounds_.size(); ++i) {
                    const double lack = margin - latency(bounds_[i]);
                    if (lack <= 0 && pushed[i] == 0) continue;
                    const double more = std::max(-pushed[i], (lack - pushed[i]) / (weight(bounds_[i]) + 1));
                    pushed[i] += more;
                    push_apart(bounds_[i], more);
                }
            }
            double sum = 0;
            for (const Bound& bound : bounds_) sum += std::pow(std::max(margin - latency(bound), 0.0), 2);
            if (sum < 1 || sum > 0.9 * before) break;
            before = sum;
        }
        first_may_move_ = false;
        for (size_t i = added_.size(); i-- > 0;) added_[i] -= added_[i - i % clocks_.size()];
    }

    /// For one sweep. False once the solver has had its share of time.
    bool take_steps() {
        steps_left_ -= std::min<uint64_t>(steps_left_, bounds_.size());
        return steps_left_ != 0;
    }

    /// At most one between two knots, and only where flights are nearly as early as anywhere.
    bool add_knots() {
        struct Candidate {
            double lack = 0;
            double time = 0;
        };
        std::vector<Candidate> candidates(knots_.size() - 1);
        double worst = 0;
        for (const Bound& bound : bounds_) {
            const double lack = room_for_rounding - latency(bound);
            for (const Moment& at : {bound.received, bound.sent}) {
                const double edge = (knots_[at.knot + 1] - knots_[at.knot]) / 4;
                // On a shorter piece, the clock would have to run at a rate that none has.
                if (at.clock == 0 || lack <= candidates[at.knot].lack || edge < 4 * (lack + room_for_rounding))
                    continue;
                // Between two close knots, most clocks would have no flight to hold them.
                candidates[at.knot] = {lack, std::clamp(at.time, knots_[at.knot] + edge, knots_[at.knot + 1] - edge)};
                worst = std::max(worst, lack);
            }
        }
        if (worst == 0 || knots_.size() >= most_knots) return false;
        for (size_t knot = candidates.size(); knot-- > 0;) {
            if (candidates[knot].lack >= worst / 2) insert_knot(knot, candidates[knot].time);
        }
        place_bounds();
        return true;
    }

    void insert_knot(size_t after, double time) {
        const double progress = (time - knots_[after]) / (knots_[after + 1] - knots_[after]);
        std::vector<double> row(clocks_.size());
        for (uint32_t clock = 0; clock < row.size(); ++clock) row[clock] = addition({clock, time, after, progress});
        added_.insert(added_.begin() + static_cast<ptrdiff_t>((after + 1) * row.size()), row.begin(), row.end());
        knots_.insert(knots_.begin() + static_cast<ptrdiff_t>(after + 1), time);
    }

    std::span<const ClockLine> clocks_;
    Ticks origin_;
    std::vector<Bound> bounds_;
    std::vector<double> knots_;
    std::vector<double> added_;  ///< For each knot, a row with all clocks.
    uint64_t& steps_left_;
    bool first_may_move_ = false;
};

}  // namespace

ClockFit fit_clocks(std::span<const ClockLine> clocks, Ticks least_latency,
                    const std::function<FlightSurvey(const std::vector<ClockCorrection>&)>& survey) {
    // Which flight of a stretch is the quickest depends on the corrections, so each pass adds to the evidence.
    constexpr int most_passes = 10;
    std::vector<ClockCorrection> corrections;
    corrections.reserve(clocks.size());
    for (const ClockLine& clock : clocks) corrections.push_back(clock.line);
    std::vector<ClockLine> unmeasured(clocks.begin(), clocks.end());
    for (ClockLine& clock : unmeasured) clock.measured = 0;
    ClockFit best{{}, UINT64_MAX};
    std::vector<Flight> flights;
    uint64_t steps_left = most_steps;
    bool is_hopeless = false;
    for (int pass = 1;; ++pass) {
        const FlightSurvey found = survey(corrections);
        if (found.early < best.early) best = {corrections, found.early};
        if (found.early == 0 || pass == most_passes || is_hopeless) return best;
        flights.insert(flights.end(), found.quickest.begin(), found.quickest.end());
        const auto solve = [&](std::span<const ClockLine> lines) {
            Solver solver(lines, flights, steps_left);
            is_hopeless = !solver.solve(static_cast<double>(least_latency.value));
            for (size_t clock = 1; clock < clocks.size(); ++clock) {
                const std::optional<ClockCorrection> bent = solver.correction(clock);
                is_hopeless = is_hopeless || !bent;
                corrections[clock] = bent.value_or(clocks[clock].line);
            }
        };
        solve(clocks);
        // A measurement is off if the two directions of its round trips took different times.
        if (is_hopeless && steps_left != 0) solve(unmeasured);
    }
}

}  // namespace commtrail
