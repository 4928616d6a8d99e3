// Changes a rank's queue, with mutual exclusion.
//
// Ranks of its node compete for `busy` with a CPU atomic, and the others for `claimed` with an MPI atomic. Each winner
// then reads the other side's flag, as in Dekker's algorithm, and goes on only if that is clear.
#pragma once

#include "dlb/slot.hpp"

namespace commtrail::dlb {

template <Transport T>
class QueueAccess {
public:
    explicit QueueAccess(T& transport) : transport_(transport), own_(transport.slot(transport.layout().rank)) {}

    Queue read(Queue& shared) {
        return {{transport_.load(shared.range.front), transport_.load(shared.range.back)},
                transport_.load(shared.uncounted)};
    }

    template <typename Change>
    void change_own(Change change) {
        while (!change_on_node(own_, change)) [[unlikely]] {
                // `busy` stays clear meanwhile: the thief goes first, and may need this rank inside MPI to finish.
                do transport_.relax();
                while (transport_.load(own_.claimed) != 0);
            }
    }

    /// Never waits: false if another rank is changing it.
    template <typename Change>
    bool try_change(int rank, Change change) {
        return transport_.layout().on_node(rank) ? change_on_node(transport_.slot(rank), change)
                                                 : change_remote(rank, change);
    }

private:
    template <typename Change>
    bool change_on_node(Slot& slot, Change& change) {
        if (transport_.exchange(slot.busy, 1) != 0) return false;
        const bool alone = transport_.load(slot.claimed) == 0;
        if (alone) [[likely]] {
            Queue& shared = slot.shown.queue;
            Queue queue = read(shared);
            change(queue);
            transport_.store(shared.range.front, queue.range.front);
            transport_.store(shared.range.back, queue.range.back);
            transport_.store(shared.uncounted, queue.uncounted);
        }
        transport_.store(slot.busy, 0);
        return alone;
    }

    /// Five remote operations at most.
    template <typename Change>
    bool change_remote(int rank, Change& change) {
        if (transport_.remote_exchange(rank, offsetof(Slot, claimed), 1) != 0) return false;
        // One get for both would not do: it could read the queue before the flag.
        Word busy = 0;
        transport_.get(rank, offsetof(Slot, busy), &busy, sizeof busy);
        if (busy == 0) {
            Queue queue;
            transport_.get(rank, offsetof(Slot, shown.queue), &queue, sizeof queue);
            change(queue);
            transport_.put(rank, offsetof(Slot, shown.queue), &queue, sizeof queue);
        }
        transport_.remote_exchange(rank, offsetof(Slot, claimed), 0);
        return busy == 0;
    }

    T& transport_;
    Slot& own_;
};

}  // namespace commtrail::dlb
