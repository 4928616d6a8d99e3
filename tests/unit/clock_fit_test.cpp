// Clocks whose rates change, with flights whose true times are known. Ticks are nanoseconds.
#include "output/clocks/clock_fit.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace commtrail {
namespace {

constexpr double second = 1e9;
constexpr double latency = 2000;

/// How far a clock is ahead at a true time.
using Error = std::function<double(double)>;

const Error right = [](double) { return 0; };
Error changes_rate(double at, double ppm) {
    return [=](double time) { return std::max(time - at, 0.0) * ppm / 1e6; };
}

class Job {
public:
    Job(std::vector<Error> errors, double seconds) : errors_(std::move(errors)), length_(seconds * second) {}

    /// Each of `routes` has `count` flights at random times, which take `latency` or longer.
    void talk(const std::vector<std::pair<uint32_t, uint32_t>>& routes, int count) {
        for (const auto& [from, to] : routes) {
            for (int i = 0; i < count; ++i) {
                const double sent = length_ * (0.001 + 0.998 * chance());
                const double received = sent + latency / (1 - 0.999 * chance());
                flights_.push_back({from, to, reading(from, sent), reading(to, received)});
            }
        }
    }
    void talk_in_all_pairs(int count) {
        for (uint32_t from = 0; from < errors_.size(); ++from) {
            for (uint32_t to = 0; to < from; ++to) talk({{from, to}, {to, from}}, count);
        }
    }
    void add(uint32_t from, double sent, uint32_t to, double received) {
        flights_.push_back({from, to, reading(from, sent), reading(to, received)});
    }

    /// With fewer than two `measured` offsets, the line knows nothing of the drift.
    ClockFit fit(uint32_t measured = 2) {
        std::vector<ClockLine> lines(1);
        for (size_t clock = 1; clock < errors_.size(); ++clock) {
            ClockCorrection line{true_offset(clock, 0), true_offset(clock, length_)};
            if (measured < 2) line.end.offset = line.start.offset;
            if (measured < 1)
                line = {{line.start.local, line.start.offset + 3'000'000},
                        {line.end.local, line.end.offset + 3'000'000}};
            lines.push_back({line, measured});
        }
        early_at_first.reset();
        return fit_clocks(lines, {static_cast<uint64_t>(latency)},
                          [&](const std::vector<ClockCorrection>& corrections) {
                              QuickestFlights quickest(corrections);
                              for (const Flight& flight : flights_) quickest.add(flight);
                              early_at_first = early_at_first.value_or(quickest.early());
                              return FlightSurvey{quickest.early(), quickest.flights()};
                          });
    }

    /// Counted here, and not by the code under test.
    size_t early(const ClockFit& fit) const {
        return std::count_if(flights_.begin(), flights_.end(), [&](const Flight& flight) {
            return fit.corrections[flight.to].to_trace(flight.received) <
                   fit.corrections[flight.from].to_trace(flight.sent);
        });
    }
    double largest_error(const ClockFit& fit) const {
        int64_t largest = 0;
        for (size_t clock = 1; clock < errors_.size(); ++clock) {
            for (int step = 2; step < 999; ++step) {
                const ClockOffset truth = true_offset(clock, length_ * step / 1000);
                const Ticks shown = fit.corrections[clock].to_trace(truth.local);
                largest = std::max(largest, std::abs(static_cast<int64_t>((shown - truth.on_trace()).value)));
            }
        }
        return static_cast<double>(largest);
    }

    std::optional<uint64_t> early_at_first;

private:
    double chance() { return static_cast<double>(random_()) / static_cast<double>(std::mt19937::max()); }
    Ticks reading(size_t clock, double time) const {
        return {static_cast<uint64_t>(1000 * second * static_cast<double>(clock + 1) + time + errors_[clock](time))};
    }
    ClockOffset true_offset(size_t clock, double time) const {
        return {reading(clock, time), static_cast<int64_t>((reading(0, time) - reading(clock, time)).value)};
    }

    std::vector<Error> errors_;
    double length_;
    std::mt19937 random_{1};  // NOLINT(cert-msc*)
    std::vector<Flight> flights_;
};

void expect_good_fit(Job& job, double latencies, uint32_t measured = 2) {
    const ClockFit fit = job.fit(measured);
    EXPECT_GT(job.early_at_first, 0U);
    EXPECT_EQ(fit.early, 0U);
    EXPECT_EQ(job.early(fit), 0U);
    EXPECT_LT(job.largest_error(fit), latencies * latency);
}

TEST(ClockFit, LeavesEvenClocksAlone) {
    Job job({right, changes_rate(0, 30), changes_rate(0, -80)}, 100);
    job.talk_in_all_pairs(500);
    const ClockFit fit = job.fit();
    EXPECT_EQ(job.early_at_first, 0U);
    for (const ClockCorrection& clock : fit.corrections) EXPECT_TRUE(clock.bends.empty());
    EXPECT_LT(job.largest_error(fit), 3);
}

TEST(ClockFit, FollowsAChangeOfRateOnAnyClock) {
    for (const double seconds : {2, 60, 3600}) {
        for (size_t odd = 0; odd < 3; ++odd) {
            std::vector<Error> errors(3, right);
            errors[odd] = changes_rate(0.3 * seconds * second * static_cast<double>(odd + 1), odd == 1 ? -50 : 50);
            Job job(errors, seconds);
            job.talk_in_all_pairs(3000);
            expect_good_fit(job, seconds < 100 ? 2 : 50);
        }
    }
}

TEST(ClockFit, FollowsAClockThatOnlyTheWayRoundARingProvesWrong) {
    Job job({right, right, changes_rate(10 * second, 50), right, right}, 20);
    job.talk({{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}}, 2000);
    expect_good_fit(job, 5);
}

TEST(ClockFit, FollowsManyClocksThatWander) {
    std::vector<Error> errors;
    errors.reserve(16);
    for (int clock = 0; clock < 16; ++clock) {
        errors.emplace_back(
            [=](double time) { return 40'000 * std::sin(clock + time / second * (1 + clock % 3) / 100); });
    }
    Job job(errors, 600);
    for (uint32_t clock = 0; clock < 16; ++clock) {
        for (const uint32_t step : {1, 4}) job.talk({{clock, (clock + step) % 16}, {(clock + step) % 16, clock}}, 300);
    }
    expect_good_fit(job, 5);
}

TEST(ClockFit, MovesManyClocksAtOnceIfTheFirstIsTheOddOne) {
    constexpr uint32_t clocks = 200;
    std::vector<Error> errors(clocks, right);
    errors[0] = changes_rate(4 * second, 50);
    Job job(errors, 10);
    for (uint32_t clock = 1; clock < clocks; ++clock) job.talk({{clock, clock / 2}, {clock / 2, clock}}, 60);
    expect_good_fit(job, 10);
}

TEST(ClockFit, FindsWhatWasNotMeasuredBeforeACrash) {
    for (const uint32_t measured : {0, 1}) {
        Job job({right, changes_rate(0, 20'000), changes_rate(5 * second, 50)}, 10);
        job.talk_in_all_pairs(2000);
        expect_good_fit(job, 3, measured);
    }
}

TEST(ClockFit, NeverTurnsAClockBackForFlightsThatContradictEachOther) {
    Job job({right, right}, 10);
    job.add(0, 6 * second, 1, 4 * second);
    job.add(1, 5 * second, 0, 5 * second);
    const ClockFit fit = job.fit();
    EXPECT_EQ(fit.early, 1U);
    const std::vector<ClockOffset> offsets = fit.corrections[1].offsets();
    for (size_t i = 1; i < offsets.size(); ++i) EXPECT_LT(offsets[i - 1].on_trace(), offsets[i].on_trace());
}

TEST(ClockCorrection, InterpolatesBetweenBendsInBothDirections) {
    const auto clock = ClockCorrection::through({{{1000}, 0}, {{2000}, 100}, {{3000}, -100}, {{4000}, 0}});
    EXPECT_FALSE(clock.is_identity());
    for (const auto& [local, trace] : std::vector<std::pair<uint64_t, uint64_t>>{
             {500, 450}, {1500, 1550}, {2000, 2100}, {2500, 2500}, {3500, 3450}, {5000, 5100}}) {
        EXPECT_EQ(clock.to_trace({local}), Ticks{trace});
        EXPECT_EQ(clock.to_local({trace}), Ticks{local});
    }
}

}  // namespace
}  // namespace commtrail
