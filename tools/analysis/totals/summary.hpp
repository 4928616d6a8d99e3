// Sums over the rows of an analysis: by rank, by any grouping with its spread over ranks, and the POP metrics.
#pragma once

#include <functional>

#include "tools/analysis/totals/activities.hpp"

namespace commtrail::analysis {

struct RankSummary {
    WorldRank rank = WorldRank::none;
    Run run{};                ///< Of the main thread.
    Usage mpi{};              ///< Of all threads, without MPI_Init and MPI_Finalize.
    ActivityTimes outside{};  ///< Of the main thread, outside MPI.
    Ticks stalled{};          ///< In MPI, for lack of a CPU.
    Ticks caused{};           ///< The waiting that it ends.
    Ticks originated{};       ///< The waiting that begins with it.
    Ticks on_critical_path{};
    Ticks stalled_on_critical_path{};
};

/// The ranks in scope, in order.
std::vector<RankSummary> summarise_ranks(const Analysis& analysis, const Activities& activities);

struct Efficiency {
    Ticks begin{};
    Ticks run_time{};
    Ticks ideal_run_time{};
    Ticks mean_computation{};
    Ticks most_computation{};
    WorldRank busiest = WorldRank::none;
    double load_balance = 1;
    double serialisation = 1;
    double transfer = 1;

    double parallel() const { return load_balance * serialisation * transfer; }
};

Efficiency efficiency_of(const std::vector<RankSummary>& ranks);

/// How an amount is shared among ranks.
class Spread {
public:
    struct Extremes {
        Ticks least{};
        Ticks most{};
        WorldRank most_on = WorldRank::none;
    };

    /// Ranks come in order.
    void add(WorldRank rank, Ticks time);
    /// Of `ranks` ranks: those that never came have nothing.
    Extremes extremes(size_t ranks) const;
    const std::vector<std::pair<WorldRank, Ticks>>& times() const { return times_; }

private:
    std::vector<std::pair<WorldRank, Ticks>> times_;
};

/// The sum of several rows. Its location, context and longest call are those of the row with the longest call.
struct RowGroup : Row {
    Spread spread;  ///< Of `time`; for user regions, of `inclusive`.
};

inline constexpr uint64_t no_group = UINT64_MAX;
/// Groups the rows in scope by `key`, leaving out those for which it is `no_group`. The most costly come first.
std::vector<RowGroup> group_rows(const Analysis& analysis, const std::function<uint64_t(const Row&)>& key);

/// MPI calls by function and line.
std::vector<RowGroup> call_sites(const Analysis& analysis);
/// MPI calls by function and call path.
std::vector<RowGroup> call_paths(const Analysis& analysis);
/// Their bytes are those of the calls directly inside them.
std::vector<RowGroup> user_regions(const Analysis& analysis);

}  // namespace commtrail::analysis
