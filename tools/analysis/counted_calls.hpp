// Fits calls that are only counted into the profile: short local calls, and all calls of a part that was dropped.
//
// Their counts and times are exact. What is not known is where they lay among the stored calls and the samples.
#pragma once

#include "tools/analysis/analysis.hpp"

namespace commtrail::analysis {

class CountedCalls {
public:
    explicit CountedCalls(Analysis& analysis) : analysis_(analysis) {}

    /// This time lay in the location's stretches, and is no computation.
    void add_local(LocationId location, SiteId site, Ticks time);

    // For an analysis with totals.
    void add_dropped_run(LocationId location, Ticks length) { threads_[location].dropped_outside = length; }
    void add_dropped(const Row& row, Ticks time);
    void add_dropped_local(LocationId location, Ticks time) { threads_[location].in_computation += time; }
    void add(LocationId location, const event::PeerTotals& totals);
    void add(LocationId location, const event::SizeTotals& totals);
    /// Any sample of the rank whose main thread is `main`. Only its site will tell if it was taken inside MPI.
    void add_sample(LocationId main, const Sample& sample);

    /// Call it after the last event, while the profile still takes new rows.
    void place_dropped_stretches();
    /// Call it once the rows and the samples are complete.
    void finish();

private:
    struct Thread {
        Ticks in_stretches{};    ///< The time of local calls that the rows have as `stretch`,
        Ticks in_computation{};  ///< and as `computation`.
        Ticks dropped_outside{};
        std::map<RegionId, Ticks> dropped_in_regions{};
        RowId pool = RowId::none;  ///< The row that takes all samples, in an analysis with totals.
    };
    using Rows = std::span<const Row* const>;

    Row& row_outside_mpi(LocationId location, RegionId region) const;
    bool is_under(const tsl::robin_set<SiteId>& sites, SiteId site) const;
    void take_sampled_local_calls();
    void take_evenly(Rows rows, Ticks Row::*part, Ticks time) const;
    void fit_samples_to_pools();

    Analysis& analysis_;
    std::map<LocationId, Thread> threads_;
    tsl::robin_set<SiteId> local_sites_;
};

}  // namespace commtrail::analysis
