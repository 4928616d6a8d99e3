// Runs rounds of the balancer's protocol on a simulated cluster, and reports what each rank was given.
#pragma once

#include <commtrail/dlb_stats.h>

#include "dlb/numbering.hpp"
#include "tests/simulator/cluster.hpp"

namespace commtrail::simulator {

struct Round {
    Word jobs = 0;
    Word at_most = 1;
    std::function<Time(dlb::Range slice)> cost;
    dlb::Numbering numbering = {};
    /// The rank that starts with all jobs. Without one they are split evenly.
    std::optional<int> hoarder = {};
    /// A rank that stops asking after one slice.
    std::optional<int> quitter = {};
};

struct RankReport {
    std::vector<dlb::Range> slices;
    commtrail_dlb_stats stats{};
    int64_t remote_operations = 0;
    Time last_slice_at{};
    Time last_call_at{};
    Time left_at{};
};

using Report = std::vector<RankReport>;

std::vector<Report> simulate(const Machine& machine, const std::vector<Round>& rounds, Word seed = 0,
                             bool takes_turns = false);

/// Whether the slices hold each of the jobs once, and nothing else.
bool exactly_once(const Report& report, Word jobs);

}  // namespace commtrail::simulator
