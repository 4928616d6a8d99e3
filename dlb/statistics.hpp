// Keeps a rank's statistics, and annotates the trace. The clock is read only around waits.
#pragma once

#include <commtrail/annotate.h>
#include <commtrail/dlb_stats.h>

#include <algorithm>

#include "dlb/slot.hpp"

namespace commtrail::dlb {

class Statistics {
public:
    static constexpr char working[] = "dlb work";
    static constexpr char stealing[] = "dlb steal";
    static constexpr char terminating[] = "dlb terminate";

    void start(Time now, Word own_jobs) {
        stats_ = {};
        started_ = now;
        ended_.reset();
        count_left(own_jobs);
    }

    /// Ends the open region, and begins one of those above unless `region` is null.
    void enter(const char* region) {
        if (!traced_ || region == region_) return;
        if (region_ != nullptr) commtrail_region_end();
        region_ = region;
        if (region != nullptr) commtrail_region_begin(region);
    }

    void handed_out(Word jobs, Word left) {
        const auto length = static_cast<int64_t>(jobs);
        stats_.jobs += length;
        stats_.smallest_slice = stats_.slices++ == 0 ? length : std::min(stats_.smallest_slice, length);
        stats_.largest_slice = std::max(stats_.largest_slice, length);
        if (traced_) [[unlikely]] {
            count_left(left);
            enter(working);
        }
    }

    void found_empty() { ++stats_.steals_empty; }
    void found_contended() { ++stats_.steals_contended; }
    void stole(Word jobs, Word world_rank, bool remote) {
        ++stats_.steals_won;
        stats_.steals_remote += remote ? 1 : 0;
        stats_.jobs_stolen += static_cast<int64_t>(std::min<Word>(jobs, INT64_MAX - stats_.jobs_stolen));
        enter(stealing);
        commtrail_value("dlb victim", static_cast<int64_t>(world_rank));
        commtrail_value("dlb stolen", static_cast<int64_t>(jobs));
    }

    void waited(Time wait) {
        stats_.wait_seconds += seconds(wait);
        stats_.longest_wait_seconds = std::max(stats_.longest_wait_seconds, seconds(wait));
    }

    void finish(Time now, Time final_wait) {
        enter(terminating);
        ended_ = now;
        stats_.final_wait_seconds = seconds(final_wait);
        count_left(0);
        enter(nullptr);
    }

    bool finished() const { return ended_.has_value(); }
    Word jobs() const { return stats_.jobs; }

    commtrail_dlb_stats stats(Time now) const {
        commtrail_dlb_stats stats = stats_;
        stats.steals_tried = stats.steals_won + stats.steals_empty + stats.steals_contended;
        stats.seconds = seconds(ended_.value_or(now) - started_);
        stats.efficiency = stats.seconds > 0 ? std::max(0.0, 1 - stats.wait_seconds / stats.seconds) : 1;
        return stats;
    }

private:
    static double seconds(Time time) { return std::chrono::duration<double>(time).count(); }
    static void count_left(Word jobs) { commtrail_counter("dlb jobs left", static_cast<double>(jobs)); }

    bool traced_ = commtrail_tracer() != nullptr;
    const char* region_ = nullptr;
    commtrail_dlb_stats stats_{};
    Time started_{};
    std::optional<Time> ended_;
};

}  // namespace commtrail::dlb
