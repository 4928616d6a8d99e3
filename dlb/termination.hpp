// Finds the end of a round by counting the jobs handed out, and spreads the news.
//
// The count and the round's number only grow, so there is nothing to reset between rounds. The news is pushed along a
// binary tree, and thieves also pick it up from their victims: a rank that is deep in a job holds nobody back.
#pragma once

#include "dlb/slot.hpp"

namespace commtrail::dlb {

template <Transport T>
class Termination {
public:
    explicit Termination(T& transport)
        : transport_(transport), place_(transport.place()), own_(transport.slot(place_.rank)) {}

    void start(Word jobs) {
        ++round_;
        goal_ += jobs;
        over_ = jobs == 0;
    }

    bool over() const { return over_; }

    /// Counts jobs that were handed out. One rank of a node at a time reports for all, which spares rank 0.
    void report(Word tally) {
        if (tally == 0) return;
        Slot& first = transport_.slot(place_.node_first);
        if (place_.one_node()) return reached(transport_.fetch_add(first.counted, tally) + tally);
        if (transport_.fetch_add(first.unreported, tally) != 0) return;
        while (tally != 0) {
            reached(transport_.remote_fetch_add(0, offsetof(Slot, counted), tally) + tally);
            tally = transport_.fetch_add(first.unreported, -tally) - tally;
        }
    }

    void learn_from(const Glimpse& victim) {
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
        const int64_t rank = place_.rank;
        if (rank > 0) tell((rank - 1) / 2, 1 + (place_.rank - 1) % 2);
        tell(2 * rank + 1, 0);
        tell(2 * rank + 2, 0);
    }

    /// `as` is which of its neighbours this rank is. Each has a word of its own, as puts must not collide.
    void tell(int64_t neighbour, int as) {
        if (neighbour < place_.ranks && !place_.on_node(static_cast<int>(neighbour)))
            transport_.tell(static_cast<int>(neighbour), as, round_);
    }

    T& transport_;
    Place place_;
    Slot& own_;
    Word round_ = 0;
    Word goal_ = 0;
    bool over_ = true;
};

}  // namespace commtrail::dlb
