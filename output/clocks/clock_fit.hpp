// Bends the corrections of clocks until no message arrives before it is sent.
#pragma once

#include <functional>

#include "output/clocks/flights.hpp"

namespace commtrail {

/// What is known of a clock before any message is looked at.
struct ClockLine {
    ClockCorrection line;   ///< Straight, from the start of the run to its end.
    uint32_t measured = 0;  ///< How many of those two offsets were measured. The others are guesses, and may move.
};

/// What the flights of a job look like under some corrections.
struct FlightSurvey {
    uint64_t early = 0;
    std::vector<Flight> quickest;  ///< Needed only if some are early.
};

struct ClockFit {
    std::vector<ClockCorrection> corrections;
    uint64_t early = 0;  ///< How many flights still are.
};

/// The first clock keeps its line, and so do all if no flight is early. `survey` goes over all flights, once in that
/// case and a few times otherwise. `least_latency` is what the network needs for a message, or 0 if that is not known.
ClockFit fit_clocks(std::span<const ClockLine> clocks, Ticks least_latency,
                    const std::function<FlightSurvey(const std::vector<ClockCorrection>&)>& survey);

}  // namespace commtrail
