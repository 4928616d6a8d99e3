// The result of a replay, over all ranks. Times are in seconds.
#pragma once

#include "tools/replay/plan/input.hpp"
#include "tools/replay/results/measurements.hpp"

namespace commtrail::replay {

struct Summary : Counts {
    struct Times {
        double recorded = 0;
        double replayed = 0;
    };
    struct Site {
        std::string function;
        std::string site;   ///< The place alone.
        std::string label;  ///< The place with its function.
        uint64_t calls = 0;
        Times in_calls;  ///< Summed over ranks and threads.
    };
    struct SizeClass {
        Direction direction{};
        Bytes least{};
        Bytes most{};
        uint64_t count = 0;
        std::array<Times, 3> percentiles;
    };
    static constexpr std::array<int, 3> percents{50, 90, 99};

    bool has_recorded_times = true;
    bool is_complete = true;  ///< The recording holds a whole run.
    double preparation = 0;
    Times total;
    std::vector<Times> ranks;
    int64_t calls = 0;
    std::vector<Site> sites;  ///< The most replayed time first.
    std::vector<SizeClass> latencies;
    std::vector<std::string> notes;
    std::vector<std::string> faults;
};

/// Collective. Only rank 0 gets all of it; `faulty` is right on every rank.
Summary summarise(ReplayTeam& team, const Input& input, const Script& script, Ticks origin,
                  const std::vector<Measurements>& threads);

std::string as_text(const Summary& summary);
std::string as_json(const Summary& summary);

}  // namespace commtrail::replay
