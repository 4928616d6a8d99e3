// Finds the end of a round by counting the jobs handed out, and tells the other ranks.
//
// The count and the round's number only grow, so there is nothing to reset between rounds. The end is sent along a
// binary tree. Thieves also read it from their victims, so a rank in a long job does not delay those below it.
#pragma once

#include "dlb/slot.hpp"

namespace commtrail::dlb {

template <Transport T>
class Termination {
public:
    explicit Termination(T& transport)
        : transport_(transport), layout_(transport.layout()), own_(transport.slot(layout_.rank)) {}

    void start(Word jobs) {
        ++round_;
        goal_ += jobs;
        over_ = jobs == 0;
    }

    bool over() const { return over_; }

    /// Counts jobs that were handed out. One rank of a node at a time reports for all, so rank 0 gets fewer operations.
    void report(Word uncounted) {
        if (uncounted == 0) return;
        Slot& first = transport_.slot(layout_.node_first);
        if (layout_.one_node()) return reached(transport_.fetch_add(first.counted, uncounted) + uncounted);
        if (transport_.fetch_add(first.unreported, uncounted) != 0) return;
        while (uncounted != 0) {
            reached(transport_.remote_fetch_add(0, offsetof(Slot, counted), uncounted) + uncounted);
            uncounted = transport_.fetch_add(first.unreported, -uncounted) - uncounted;
        }
    }

    void learn_from(const Snapshot& victim) {
        if (victim.over == round_) announce();
    }

    void listen() {
        for (Word& told : own_.told) {
            if (transport_.load(told) == round_) announce();
        }
    }

private:
    void reached(Word counted) {
        if (counted == goal_) announce();
    }

    void announce() {
        if (over_) return;
        over_ = true;
        transport_.store(own_.shown.over, round_);
        const int64_t rank = layout_.rank;
        if (rank > 0) tell((rank - 1) / 2, 1 + (layout_.rank - 1) % 2);
        tell(2 * rank + 1, 0);
        tell(2 * rank + 2, 0);
    }

    /// `as` is this rank's index in the neighbour's `told`. Each sender has its own word, since puts must not collide.
    void tell(int64_t neighbour, int as) {
        if (neighbour < layout_.ranks && !layout_.on_node(static_cast<int>(neighbour)))
            transport_.tell(static_cast<int>(neighbour), as, round_);
    }

    T& transport_;
    Layout layout_;
    Slot& own_;
    Word round_ = 0;
    Word goal_ = 0;
    bool over_ = true;
};

}  // namespace commtrail::dlb
