// Waiting in one-sided communication: for a late post or complete, for a lock, and for a target that is not in MPI.
#pragma once

#include <list>
#include <unordered_map>

#include "output/matching/matching.hpp"
#include "tools/analysis/absences.hpp"
#include "tools/analysis/waits.hpp"

namespace commtrail::analysis {

class RmaWaits final : public MessageSink<CallRef> {
public:
    RmaWaits(const Definitions& definitions, const Absences& absences, WaitCounter& counter, Ticks start);

    /// Each MPI call of a trace with windows comes here.
    void entered(const CallRef& call) { threads_[call->location].current = call; }
    void left(Call& call);

    void add(const CallRef& call, Ticks time, const event::RmaGroupSync& sync);
    void add(const CallRef& call, Ticks time, const event::RmaLock& lock);
    void add(const CallRef& call, Ticks time, const event::RmaUnlock& unlock);
    void add(const CallRef& call, Ticks time, const event::RmaSync& sync);
    void add(const CallRef& call, Ticks time, const event::RmaTransfer& transfer);
    void ended(LocationId location) { epochs_.ended(location); }
    void finish() { epochs_.finish(); }

    void matched(const Message<CallRef>& message) override;
    void unmatched(const Message<CallRef>& message) override;

private:
    struct Holder {
        LocationId location;
        bool exclusive;
    };
    struct Lock {
        std::list<Holder> holders;  ///< Includes those that wait for it, in the order of their requests.
        CallRef release;            ///< The last of any kind.
        CallRef exclusive_release;
    };
    /// Where a process stands among the holders of a target's lock, and if that is exclusive, of the whole window.
    struct Holding {
        std::list<Holder>::iterator of_target;
        std::list<Holder>::iterator of_window;
    };
    struct Thread {
        CallRef current;
        WindowId window = WindowId::none;  ///< Of the current call.
        Rank target = Rank::none;
        bool exclusive = false;  ///< The last lock that it asked for.
    };

    Lock& lock_on(WindowId window, Rank target) { return locks_[{raw(window), WordPair::word(0, target)}]; }
    void set_target(const CallRef& call, WindowId window, Rank target);
    WordPair holding_key(WindowId window, Rank target, LocationId location) const;
    bool release_lock(WindowId window, Rank target, LocationId location);
    void await_holders(Call& call, const Lock& lock, bool exclusive) const;
    void await_target(Call& call, const Thread& thread) const;

    const Definitions& definitions_;
    const Absences& absences_;
    WaitCounter& counter_;
    MessageMatcher<CallRef> epochs_;  ///< Posts and completes pair up as messages do.
    std::unordered_map<WordPair, Lock, WordPair::Hash> locks_;
    WordPairMap<Holding> holdings_;
    Table<LocationId, Thread> threads_;
};

}  // namespace commtrail::analysis
