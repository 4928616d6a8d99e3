// What the searches for causes share. Each search is a file of this folder: it gathers suspects, says what each would
// change, and has `conclude` predict the gain.
#pragma once

#include <fmt/format.h>

#include "output/base/labels.hpp"
#include "tools/analysis/totals/function_times.hpp"
#include "tools/report/causes/findings.hpp"
#include "tools/report/causes/wording.hpp"

namespace commtrail::report {

/// Stretches or calls that may cost the run time for one reason.
struct Suspect {
    RankTimes times;  ///< What it costs on each rank.
    analysis::Changes changes;
    SiteId function = SiteId::none;       ///< A frame of the function that the samples show, if they show one.
    ContextId context = ContextId::none;  ///< Of its largest part.
    Ticks largest_part{};
    Ticks time{};  ///< Of all parts.

    void add_part(ContextId part, SiteId its_function, Ticks its_time);
};

class Inquiry {
public:
    /// The rows of one context, on all ranks.
    using Rows = std::span<const analysis::Row* const>;

    Inquiry(const Analysis& analysed, const analysis::Activities& activity_times,
            const std::vector<analysis::RankSummary>& ranks);

    /// Equal for stretches that a finding would give the same name.
    uint64_t place_key(SiteId function, ContextId stretch) const;
    /// `lost(row, functions)` returns the time that is lost in the row's stretch, and adds the samples that show where.
    /// The stretches that lose time at one place make one suspect.
    std::map<uint64_t, Suspect> suspects_by_place(
        const std::function<Ticks(const analysis::Row&, analysis::FunctionTimes&)>& lost) const;
    /// `in relax (solver.c:99, called from time_step)`, or without a function `before MPI_Send at ...`.
    std::string place_of(const Suspect& suspect) const;
    std::string seconds(Ticks time) const;
    /// `0.40 s (61% of its time)`, or for several ranks `0.40 s each (61% of their time)`.
    std::string cost(const Leaders& losers) const;
    double share_of_their_time(const Leaders& losers) const;
    Ticks run_time_of(WorldRank rank) const;
    /// The CPUs that `rank` may use, divided by the ranks of its host that may use just those. 0 if unknown.
    double cpus_of_its_own(WorldRank rank) const;
    const std::vector<WorldRank>& ranks_on_same_cpus(WorldRank rank) const;

    /// A finding with all but its sentences and gain.
    Finding start(const char* cause, const Suspect& suspect) const;
    /// Adds `finding` if the suspect's changes gain enough, with sentences on the waiting that it causes and on the
    /// gain. `remedy` opens the latter.
    bool conclude(Finding finding, const Suspect& suspect, std::string_view remedy);
    /// Adds `finding` with a gain that is known already, and the sentence on it.
    void add_with_gain(Finding finding, Ticks gain, std::string_view remedy);
    bool is_worth_a_finding(Ticks gain) const;

    /// The few largest, as each prediction takes time.
    template <typename Key, typename Kind>
    static std::vector<Kind*> largest(std::map<Key, Kind>& suspects) {
        constexpr size_t most = 6;
        std::vector<Kind*> all;
        all.reserve(suspects.size());
        for (auto& [key, suspect] : suspects) all.push_back(&suspect);
        std::stable_sort(all.begin(), all.end(), [](const Kind* a, const Kind* b) { return a->time > b->time; });
        all.resize(std::min(all.size(), most));
        return all;
    }

    const Analysis& analysis;
    const analysis::Activities& activities;
    std::vector<Rows> contexts;
    Ticks run_time{};
    size_t ranks_in_scope = 0;
    std::vector<Finding> findings;
    Ticks explained_waiting{};

private:
    using CpuSet = std::pair<std::string_view, std::vector<uint32_t>>;  ///< With its host.

    CpuSet cpu_set_of(WorldRank rank) const;
    Ticks predict_gain(const analysis::Changes& changes) const;
    void add_waiting(Finding& finding, const Suspect& suspect);

    std::vector<const analysis::Row*> by_context_;
    Table<WorldRank, LocationId> main_threads_;
    std::map<CpuSet, std::vector<WorldRank>> by_cpus_;
};

/// `Rank 3 waits` or `Ranks 0-2 wait`.
std::string ranks_do(const std::vector<WorldRank>& ranks, std::string_view verb);

void find_unfinished_calls(Inquiry& inquiry);
void find_shared_cpus(Inquiry& inquiry);
void find_sleep_and_io(Inquiry& inquiry);
void find_uneven_computation(Inquiry& inquiry);
void find_idle_threads(Inquiry& inquiry);
void find_time_in_mpi(Inquiry& inquiry);
void find_slow_steps(Inquiry& inquiry);
void find_unexplained_waiting(Inquiry& inquiry);

}  // namespace commtrail::report
