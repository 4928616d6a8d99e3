// Changes a rank's holding, with everyone else shut out.
//
// Ranks of its node compete for `busy` with a CPU atomic, and the others for `claimed` with an MPI atomic. Each winner
// then reads the other side's flag, as in Dekker's algorithm, and goes on only if that is clear.
#pragma once

#include "dlb/slot.hpp"

namespace commtrail::dlb {

template <Transport T>
class Holdings {
public:
    explicit Holdings(T& transport) : transport_(transport), own_(transport.slot(transport.place().rank)) {}

    Holding read(Holding& shared) {
        return {{transport_.load(shared.range.front), transport_.load(shared.range.back)},
                transport_.load(shared.tally)};
    }

    template <typename Change>
    void change_own(Change change) {
        while (!change_on_node(own_, change)) [[unlikely]] {
                // `busy` stays clear meanwhile: the thief goes first, and may need this rank inside MPI to finish.
                do transport_.relax();
                while (transport_.load(own_.claimed) != 0);
            }
    }

    /// Never waits: false if another rank is in the way.
    template <typename Change>
    bool try_change(int rank, Change change) {
        return transport_.place().on_node(rank) ? change_on_node(transport_.slot(rank), change)
                                                : change_remote(rank, change);
    }

private:
    template <typename Change>
    bool change_on_node(Slot& slot, Change& change) {
        if (transport_.exchange(slot.busy, 1) != 0) return false;
        const bool alone = transport_.load(slot.claimed) == 0;
        if (alone) [[likely]] {
            Holding& shared = slot.shown.holding;
            Holding holding = read(shared);
            change(holding);
            transport_.store(shared.range.front, holding.range.front);
            transport_.store(shared.range.back, holding.range.back);
            transport_.store(shared.tally, holding.tally);
        }
        transport_.store(slot.busy, 0);
        return alone;
    }

    /// Five remote operations at most.
    template <typename Change>
    bool change_remote(int rank, Change& change) {
        if (transport_.remote_exchange(rank, offsetof(Slot, claimed), 1) != 0) return false;
        // One get for both would not do: it could read the holding before the flag.
        Word busy = 0;
        transport_.get(rank, offsetof(Slot, busy), &busy, sizeof busy);
        if (busy == 0) {
            Holding holding;
            transport_.get(rank, offsetof(Slot, shown.holding), &holding, sizeof holding);
            change(holding);
            transport_.put(rank, offsetof(Slot, shown.holding), &holding, sizeof holding);
        }
        transport_.remote_exchange(rank, offsetof(Slot, claimed), 0);
        return busy == 0;
    }

    T& transport_;
    Slot& own_;
};

}  // namespace commtrail::dlb
