// Steps the ranks through their waits without sending anything, and finds the cycles in which they would be stuck if
// MPI buffered no send and synchronised every collective. `replay` avoids these cycles, and `check` reports them.
//
// A position is any number that does not decrease along a rank's calls, such as a time. Those of different ranks are
// compared only to choose between equal suspects.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "commset/table.hpp"
#include "output/model/events.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail::dry_run {

/// The mode of a send that a call of kind `function` starts, and whose event has the mode `recorded`.
constexpr SendMode send_mode(FunctionKind function, SendMode recorded) {
    return function == FunctionKind::buffered_send      ? SendMode::buffered
           : function == FunctionKind::synchronous_send ? SendMode::synchronous
           : function == FunctionKind::ready_send       ? SendMode::ready
                                                        : recorded;
}

inline constexpr uint64_t last_position = UINT64_MAX;

/// Where a rank starts an operation. It gets there once it has passed its waits at lower positions.
struct Start {
    WorldRank rank = WorldRank::none;
    uint64_t position = 0;
};

/// A collective, which its members leave when all have started it.
struct Meeting {
    std::vector<Start> members;
    size_t arrived = 0;  ///< The first so many are known to be there.
};

/// How likely it is that the recorded run did not wait here, and so escaped a cycle.
enum class Suspect : uint8_t { none, other_wait, buffered_send };

template <typename Note>
struct Wait {
    uint64_t position = 0;
    Start partner{};  ///< Of a message.
    Meeting* meeting = nullptr;
    Suspect suspect = Suspect::none;
    Note note{};
};

template <typename Note>
class DryRun {
public:
    struct Lane {
        std::vector<Wait<Note>> waits;  ///< By position.
        size_t passed = 0;
        uint64_t known_until = last_position;  ///< The position of the first wait that is not in `waits` yet.
        bool is_on_path = false;
        bool is_stalled = false;  ///< It depends on waits that are not known yet.

        uint64_t reached() const { return passed < waits.size() ? waits[passed].position : known_until; }
    };
    /// A rank that is stuck in `wait`, because the next rank of the cycle has not got to `needed`.
    struct Link {
        WorldRank rank = WorldRank::none;
        const Wait<Note>* wait = nullptr;
        Start needed{};
    };

    explicit DryRun(size_t ranks) { lanes.resize(ranks); }

    /// Passes all waits that can be decided. At each cycle it calls `on_cycle(links, culprit)`, and then goes on as if
    /// the culprit, which is one of the links, did not wait. Without cycles, the time is linear in the waits.
    template <typename OnCycle>
    void run(OnCycle&& on_cycle) {
        for (Lane& lane : lanes) lane.is_stalled = false;
        for (size_t rank = 0; rank < lanes.size(); ++rank) {
            if (!lanes[static_cast<WorldRank>(rank)].is_stalled)
                reach({static_cast<WorldRank>(rank), last_position}, on_cycle);
        }
    }

    Table<WorldRank, Lane> lanes;

private:
    bool is_reached(const Start& start) const {
        return !lanes.contains(start.rank) || lanes[start.rank].reached() >= start.position;
    }

    /// Null if the wait is over.
    const Start* missing(const Wait<Note>& wait) const {
        if (wait.meeting == nullptr) return is_reached(wait.partner) ? nullptr : &wait.partner;
        for (auto& [members, arrived] = *wait.meeting; arrived < members.size(); ++arrived) {
            if (!is_reached(members[arrived])) return &members[arrived];
        }
        return nullptr;
    }

    /// Depth first: a rank that waits makes its partner go on, just as far as is needed.
    template <typename OnCycle>
    void reach(const Start& goal, OnCycle& on_cycle) {
        for (push(goal); !path_.empty();) {
            const Start top = path_.back();
            Lane& lane = lanes[top.rank];
            if (lane.reached() >= top.position) {
                cut_path(path_.size() - 1);
            } else if (lane.passed == lane.waits.size() || lane.is_stalled) {
                for (const Start& each : path_) lanes[each.rank].is_stalled = true;
                cut_path(0);
            } else if (const Start* needed = missing(lane.waits[lane.passed]); needed == nullptr) {
                ++lane.passed;
            } else if (lanes[needed->rank].is_on_path) {
                break_cycle(*needed, on_cycle);
            } else {
                push(*needed);
            }
        }
    }

    /// The wait whose partner starts last is the one that cannot have waited for it.
    template <typename OnCycle>
    [[gnu::noinline]] void break_cycle(const Start& closing, OnCycle& on_cycle) {
        size_t first = path_.size() - 1;
        while (path_[first].rank != closing.rank) --first;
        cycle_.clear();
        for (size_t i = first; i < path_.size(); ++i) {
            const Lane& lane = lanes[path_[i].rank];
            cycle_.push_back({path_[i].rank, &lane.waits[lane.passed], i + 1 < path_.size() ? path_[i + 1] : closing});
        }
        const auto culprit = std::max_element(cycle_.begin(), cycle_.end(), [](const Link& a, const Link& b) {
            return std::pair(a.wait->suspect, a.needed.position) < std::pair(b.wait->suspect, b.needed.position);
        });
        on_cycle(std::span<const Link>(cycle_), *culprit);
        ++lanes[culprit->rank].passed;
        cut_path(first + static_cast<size_t>(culprit - cycle_.begin()) + 1);
    }

    void push(const Start& start) {
        path_.push_back(start);
        lanes[start.rank].is_on_path = true;
    }
    void cut_path(size_t length) {
        for (; path_.size() > length; path_.pop_back()) lanes[path_.back().rank].is_on_path = false;
    }

    std::vector<Start> path_;  ///< Each rank on it waits for the next one to get there.
    std::vector<Link> cycle_;
};

}  // namespace commtrail::dry_run
