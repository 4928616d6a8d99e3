#include "tools/analysis/prediction.hpp"

#include <bit>
#include <cmath>

namespace commtrail::analysis {
namespace {

constexpr size_t most_windows = 8;

}  // namespace

/// A window must hold a few rounds of the program on all locations.
ScheduleLog::ScheduleLog(size_t locations)
    : locations_(locations), window_(std::bit_ceil(std::clamp<size_t>(64 * locations, 1 << 16, 1 << 20))) {
    steps_.reserve(most_windows * window_);
}

void ScheduleLog::begin_window() {
    if (steps_.size() == most_windows * window_ && next_ / window_ % stride_ == 0) {
        for (size_t kept = 1; kept < most_windows / 2; ++kept)
            std::copy_n(&steps_[2 * kept * window_], window_, &steps_[kept * window_]);
        steps_.resize(most_windows / 2 * window_);
        stride_ *= 2;
    }
    is_keeping_ = next_ / window_ % stride_ == 0;
}

/// Follows how far each location is ahead of its recorded time.
class ScheduleLog::Replay {
public:
    Replay(const ScheduleLog& log, const Profile& profile, const Changes& changes)
        : log_(log), profile_(profile), changes_(changes), lanes_(log.locations_), ahead_(log.steps_.size()) {}

    std::vector<double> run() {
        const auto is_evened = [](const auto& entry) { return entry.second.evened; };
        if (std::any_of(changes_.begin(), changes_.end(), is_evened)) go_through_steps();  // To find the means.
        knows_means_ = true;
        go_through_steps();

        Ticks changed;
        for (const auto& [id, change] : changes_) {
            if (change.alters_stretch()) changed += profile_[id].stretch;
            if (change.call != 1) changed += without(profile_[id].time, profile_[id].waiting);
        }
        const double scale = log_.stride_ == 1 ? 1 : ratio(changed, changed_in_log_);
        std::vector<double> gains;
        gains.reserve(lanes_.size());
        for (const Lane& lane : lanes_) gains.push_back(lane.ahead * scale);
        return gains;
    }

private:
    struct Lane {
        double ahead = 0;
        Ticks time{};              ///< Of its last step.
        size_t series = SIZE_MAX;  ///< Of that step: windows without a gap between them are one series.
        double call_factor = 1;
    };
    struct Mean {
        double sum = 0;
        double count = 0;
    };

    void go_through_steps() {
        std::fill(lanes_.begin(), lanes_.end(), Lane{});
        changed_in_log_ = {};
        size_t first = 0;  // Of the series.
        for (size_t index = 0; index < log_.steps_.size(); ++index) {
            if (log_.stride_ > 1 && (index & (log_.window_ - 1)) == 0) {
                first = index;
                inputs_.clear();
            }
            const Step& step = log_.steps_[index];
            Lane& lane = lanes_[step.location];
            switch (step.kind) {
                case dependence:
                    if (step.operand <= index - first) inputs_.push_back(index - step.operand);
                    continue;
                case joining:
                    ahead_[index] = ahead_of_inputs(step.time, inputs_.empty() ? 0 : HUGE_VAL, step.time);
                    continue;
                case spinning: lane.time = std::min(lane.time, step.time); continue;
                case entry: enter(lane, step, lane.series == first); break;
                case leaving: leave(lane, step, lane.series == first); break;
            }
            ahead_[index] = lane.ahead;
            lane.time = step.time;
            lane.series = first;
        }
    }

    /// How far ahead something would be that is ready at `ready`, and that is `ahead` but for its inputs.
    double ahead_of_inputs(Ticks ready, double ahead, Ticks latest) {
        for (const size_t input : inputs_)
            ahead = std::min(ahead, ahead_[input] + real(ready - std::min(log_.steps_[input].time, latest)));
        inputs_.clear();
        return ahead;
    }

    void enter(Lane& lane, const Step& step, bool follows) {
        const auto found = changes_.find(RowId{step.operand});
        const Change change = found == changes_.end() ? Change{} : found->second;
        lane.call_factor = change.call;
        if (!follows || !change.alters_stretch()) return;
        const Ticks stretch = without(step.time, lane.time);
        changed_in_log_ += stretch;
        double length = real(stretch) * change.stretch + change.added;
        if (change.evened) {
            Mean& mean = means_[profile_[found->first].context];
            if (!knows_means_) mean = {mean.sum + length, mean.count + 1};
            length = mean.sum / mean.count;
        }
        lane.ahead += real(stretch) - length;
    }

    void leave(Lane& lane, const Step& step, bool follows) {
        if (!follows) return inputs_.clear();
        Ticks ready = std::min(lane.time, step.time);
        const Ticks entered = ready;
        for (const size_t input : inputs_) ready = std::max(ready, std::min(log_.steps_[input].time, step.time));
        lane.ahead = ahead_of_inputs(ready, lane.ahead + real(ready - entered), step.time);
        if (lane.call_factor == 1) return;
        changed_in_log_ += step.time - ready;
        lane.ahead += real(step.time - ready) * (1 - lane.call_factor);
    }

    const ScheduleLog& log_;
    const Profile& profile_;
    const Changes& changes_;
    std::vector<Lane> lanes_;
    std::vector<double> ahead_;  ///< By step.
    std::vector<size_t> inputs_;
    tsl::robin_map<ContextId, Mean> means_;
    bool knows_means_ = false;
    Ticks changed_in_log_{};
};

std::vector<double> ScheduleLog::replay(const Profile& profile, const Changes& changes) const {
    if (locations_ == 0) return {};
    return Replay(*this, profile, changes).run();
}

}  // namespace commtrail::analysis
