// What only the analysis knows of the things that a page draws: waits, matched messages, and a grid of shares.
//
// Space is bounded. A run with too much is cut into periods, and each keeps a window of full detail at its start.
// Outside the windows, only the longest items and the grid are left.
#pragma once

#include <deque>
#include <span>

#include "output/matching/matching.hpp"
#include "tools/analysis/call.hpp"

namespace commtrail::analysis {

/// The times for which all items are kept. They only ever shrink.
class DetailWindows {
public:
    DetailWindows(Ticks from, Ticks to, size_t periods);

    /// Whether something from `begin` to `end` touches a window. Times outside all periods count for the nearest.
    bool hold(Ticks begin, Ticks end) const { return begin < ends_[period_of(end)]; }
    size_t period_of(Ticks time) const {
        return std::min<size_t>(without(time, from_).value / period_.value, ends_.size() - 1);
    }
    /// Shortens the busiest windows until about `most` items are left. `begins` has those of each period.
    void narrow(std::vector<std::vector<Ticks>> begins, size_t most);

    size_t periods() const { return ends_.size(); }
    Ticks begin(size_t period) const { return from_ + period_ * period; }
    Ticks end(size_t period) const { return std::min(ends_[period], begin(period + 1)); }
    bool are_whole() const { return are_whole_; }

private:
    Ticks from_;
    Ticks period_;
    std::vector<Ticks> ends_;
    bool are_whole_ = true;
};

/// The items in the windows, and the heaviest of the rest, in the order in which they came. An Item has `begin`, `end`
/// and `weight()`.
template <typename Item>
class Thinned {
public:
    Thinned(DetailWindows& windows, size_t most) : windows_(windows), most_(most), full_at_(most + most / 4) {}

    bool wants(const Item& item) const { return windows_.hold(item.begin, item.end) || item.weight() >= heavy_; }
    void add(Item item) { items_.push_back(std::move(item)); }
    /// Then it is time to `thin`.
    bool is_full() const { return items_.size() > full_at_; }
    void offer(const Item& item) {
        if (wants(item)) add(item);
        if (is_full()) thin();
    }

    void thin() {
        narrow_windows();
        drop_unwanted([](const Item&) { return false; });
    }
    void scale_limit(double share) { most_ = static_cast<size_t>(static_cast<double>(most_) * share); }
    void limit_to_present() { most_ = std::min(most_, items_.size()); }
    void narrow_windows() {
        if (items_.size() > most_) {
            std::vector<std::vector<Ticks>> begins(windows_.periods());
            for (const Item& item : items_) {
                if (windows_.hold(item.begin, item.end)) begins[windows_.period_of(item.end)].push_back(item.begin);
            }
            windows_.narrow(std::move(begins), most_ - most_heavy());
        }
        std::vector<Ticks> weights;
        for (const Item& item : items_) {
            if (!windows_.hold(item.begin, item.end)) weights.push_back(item.weight());
        }
        if (weights.size() <= most_heavy()) return;
        const auto last = weights.begin() + static_cast<ptrdiff_t>(most_heavy());
        std::nth_element(weights.begin(), last, weights.end(), std::greater());
        heavy_ = std::max(heavy_, *last + Ticks{1});
    }
    /// Keeps also those for which `is_needed` holds.
    template <typename IsNeeded>
    void drop_unwanted(IsNeeded is_needed) {
        std::erase_if(items_, [&](const Item& item) { return (most_ == 0 || !wants(item)) && !is_needed(item); });
        const size_t kept = std::max(most_, items_.size());
        full_at_ = kept + kept / 4;
    }

    std::deque<Item>& items() { return items_; }
    const std::deque<Item>& items() const { return items_; }

private:
    size_t most_heavy() const { return most_ / 128; }

    DetailWindows& windows_;
    size_t most_;
    size_t full_at_;
    Ticks heavy_{1};  ///< The least weight of an item outside the windows.
    std::deque<Item> items_;
};

/// What the partner of a wait spent most of its excess on.
enum class OriginKind : uint8_t { unknown, computation, call, wait };

class TimelineRecorder {
public:
    /// A call is known by its location and the time of its entry.
    struct CallKey {
        LocationId location = LocationId::none;
        Ticks enter{};
    };
    struct Wait {
        Ticks begin{};
        Ticks end{};
        CallKey call;
        CallKey partner;
        Stretch origin;  ///< After `finish`, it is a wait only if that wait was not kept.
        WaitKind kind = WaitKind::late_sender;
        OriginKind origin_kind = OriginKind::unknown;

        Ticks weight() const { return end - begin; }
    };
    struct Arrow {
        Ticks begin{};  ///< This and `end` are when it arrives.
        Ticks end{};
        CallKey send;
        CallKey receive;
        CommId comm = CommId::none;
        Tag tag = Tag::none;
        Bytes bytes{};

        Ticks weight() const { return without(send.enter, receive.enter); }
    };
    struct Cell {
        Ticks mpi{};
        Ticks waiting{};
    };

    static constexpr size_t most_calls = 2'200'000;

    TimelineRecorder(const Definitions& definitions, const Scope& scope, size_t most = most_calls);
    TimelineRecorder(const TimelineRecorder&) = delete;
    TimelineRecorder& operator=(const TimelineRecorder&) = delete;

    void add_call(const Stretch& call, ContextId context, Ticks waiting_since, Ticks waited_until);
    void add_message(const Message<CallRef>& message);
    /// Waits come in the order of cause and effect.
    void add_wait(const Call& call, const Call::Cause& cause, const Stretch& wait, const Stretch& origin,
                  OriginKind kind);
    void finish();

    size_t lane_of(LocationId location) const { return lane_of_[raw(location)]; }
    bool shows(LocationId location) const { return lane_of(location) < lanes_shown; }

    Scope shown;                    ///< The scope, cut down to the trace's own time.
    std::vector<LocationId> lanes;  ///< All locations. Those in scope come first.
    size_t lanes_shown = 0;
    size_t columns = 0;
    Ticks column_width{};
    std::vector<Cell> grid;           ///< A lane after the other.
    std::vector<Ticks> last_returns;  ///< When the last call of each shown lane ends.
    DetailWindows windows;
    Thinned<Wait> waits;
    Thinned<Arrow> messages;

private:
    void paint(LocationId location, Ticks begin, Ticks end, Ticks Cell::*what);
    void follow_origins();

    std::vector<uint32_t> lane_of_;
};

}  // namespace commtrail::analysis
