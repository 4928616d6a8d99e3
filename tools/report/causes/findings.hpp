// The few causes that cost a run the most, each in a few sentences.
#pragma once

#include "tools/analysis/totals/summary.hpp"

namespace commtrail::report {

using RankTimes = tsl::robin_map<WorldRank, Ticks>;

struct Finding {
    std::string cause;
    std::vector<std::string> sentences{};
    WorldRank origin = WorldRank::none;
    std::string cause_function{};
    SiteId cause_site = SiteId::none;
    std::optional<Ticks> gain{};
    Ticks weight{};  ///< What findings are ranked by: the gain, if there is one.

    // Where the time is lost.
    std::string kind{};
    Ticks time{};      ///< Summed over the ranks that lose it.
    double share = 0;  ///< Of those ranks' run time.
    analysis::ContextId context = analysis::ContextId::none;
    WorldRank rank = WorldRank::none;  ///< The one that loses the most.
    analysis::ContextId culprit_context = analysis::ContextId::none;
    WorldRank culprit = WorldRank::none;
    analysis::Stretch worst{};  ///< Its longest instance.
    LocationId worst_culprit = LocationId::none;

    std::string text() const;
};

/// The greatest gain first.
std::vector<Finding> find_findings(const analysis::Analysis& analysis, const analysis::Activities& activities,
                                   const std::vector<analysis::RankSummary>& ranks);

/// The ranks that have the largest parts of some time.
struct Leaders {
    std::vector<WorldRank> ranks;  ///< In order.
    WorldRank first = WorldRank::none;
    Ticks time{};

    bool contains(WorldRank rank) const { return std::binary_search(ranks.begin(), ranks.end(), rank); }
};
/// Those with at least a quarter of what the first has.
Leaders leaders_of(const RankTimes& times);

/// Whether the events that were kept are too small a part of the run to tell anything about it.
bool keeps_too_little(const analysis::Analysis& analysis);

}  // namespace commtrail::report
