// Splits the time of a row of the profile by what the samples show: computing, waiting for a CPU, sleeping, or I/O.
#pragma once

#include "tools/analysis/analysis.hpp"

namespace commtrail::analysis {

enum class Activity : uint8_t { computation, descheduled, sleep, io };
inline constexpr std::array all_activities{Activity::computation, Activity::descheduled, Activity::sleep, Activity::io};

struct ActivityTimes {
    std::array<Ticks, all_activities.size()> times{};

    Ticks& operator[](Activity activity) { return times[raw(activity)]; }
    Ticks operator[](Activity activity) const { return times[raw(activity)]; }
    ActivityTimes& operator+=(const ActivityTimes& other) {
        for (const Activity activity : all_activities) (*this)[activity] += other[activity];
        return *this;
    }
};

Activity activity_of(SampleKind kind);

class Activities {
public:
    /// A call with no more data than this is over in `quick_seconds`, unless something holds it up.
    static constexpr Bytes small{8 << 10};
    static constexpr double quick_seconds = 5e-5;

    explicit Activities(const Analysis& analysis);

    /// They add up to `row.stretch`: the events give that exactly, and the samples give the shares. Without samples,
    /// all of it is computation.
    ActivityTimes in_stretch(const Row& row) const;
    /// Calls `visit(activity, sum)` for the samples of the main thread in the row's stretch.
    template <typename Visit>
    void for_each_sample(const Row& row, Visit&& visit) const {
        const std::span<const SampleSum> sums = analysis_.samples.of(row.id);
        const bool waits_for_threads = sleeps_while_threads_work(sums);
        for (const SampleSum& sum : sums) {
            if (sum.part != Part::stretch) continue;
            const bool joins =
                sum.kind == SampleKind::asleep && (waits_for_threads || analysis_.frames.is_idle_in_openmp(sum.site));
            visit(joins ? Activity::computation : activity_of(sum.kind), sum);
        }
    }

    /// The time of the row's calls beyond waiting for partners, without calls that never return.
    Ticks beyond_waiting(const Row& row) const;
    /// The part of that in which the call could not go on, because this rank or a partner had no CPU.
    Ticks stalled(const Row& row) const;
    /// In all of the calls' time.
    Ticks descheduled_in_call(const Row& row) const;

private:
    static bool sleeps_while_threads_work(std::span<const SampleSum> sums);
    bool is_slow_for_its_data(const Row& row) const;

    const Analysis& analysis_;
    tsl::robin_map<RowId, Ticks> unfinished_;
    double stalled_share_ = 0;  ///< Of the calls that are slow for their data.
};

}  // namespace commtrail::analysis
