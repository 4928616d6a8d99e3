// The few things that cost a run the most, each as a sentence.
#pragma once

#include "tools/analysis/summary.hpp"

namespace commtrail::report {

struct Finding {
    std::string kind;
    std::string text;
    Ticks time{};      ///< Summed over the ranks that it names.
    double share = 0;  ///< Of those ranks' run time.
    analysis::ContextId context = analysis::ContextId::none;
    WorldRank rank = WorldRank::none;  ///< The one that loses the most.
    analysis::ContextId culprit_context = analysis::ContextId::none;
    WorldRank culprit = WorldRank::none;
    analysis::Stretch worst{};  ///< Its longest instance.
    LocationId worst_culprit = LocationId::none;
};

/// The most costly first.
std::vector<Finding> find_findings(const analysis::Analysis& analysis, const std::vector<analysis::RankSummary>& ranks);

/// The ranks that have the largest parts of some time.
struct Leaders {
    std::vector<WorldRank> ranks;  ///< In order.
    WorldRank first = WorldRank::none;
    Ticks time{};
};
/// Those with at least a quarter of what the first has.
Leaders leaders_of(const tsl::robin_map<WorldRank, Ticks>& times);

}  // namespace commtrail::report
