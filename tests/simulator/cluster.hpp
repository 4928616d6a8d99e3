// A simulated cluster: each rank is a coroutine with a clock of its own, and the one that is furthest behind runs.
#pragma once

#include <ucontext.h>

#include <functional>
#include <map>
#include <memory>
#include <queue>
#include <random>
#include <vector>

#include "dlb/slot.hpp"

namespace commtrail::simulator {

using dlb::Time;
using dlb::Word;

struct Machine {
    int ranks = 1;
    int ranks_per_node = 1;
    Time memory_access{25};  ///< To any shared word.
    Time latency{1000};      ///< One way, between nodes.
    Time service{100};       ///< A node serves remote operations one at a time, without its ranks' help.
    /// How far a rank may run ahead of the others between remote operations. It saves switches.
    Time slack{0};
    /// With a seed, each step takes a random time, now and then a very long one, so that steps interleave in any way.
    std::optional<Word> chaos{};
};

class Cluster {
public:
    explicit Cluster(const Machine& machine);

    /// Runs `program` on every rank. Throws if the ranks deadlock, or are not done by `deadline`.
    void run(std::function<void(int rank)> program, Time deadline);

    // For the rank that is running.
    Time now() const { return clock_; }
    void spend(Time time) {
        clock_ += distorted(time);
        if (clock_ > horizon_) yield();
    }
    /// Goes on at that time, after all that comes before it.
    void sleep_until(Time time);
    /// Stops until another rank calls `wake`.
    void suspend();
    void wake(int rank) { ready_.emplace(clock_, rank); }
    void barrier();
    /// When an operation sent now to that rank takes effect.
    Time arrival_at(int rank);
    void at(Time time, std::function<void()> action);

    /// What a step that should take `time` does take.
    Time distorted(Time time) { return machine.chaos ? random_share_of(time) : time; }
    bool coin() { return random_() % 2 == 0; }

    const Machine machine;
    std::vector<dlb::Slot> slots;

    struct Mailbox {
        std::optional<dlb::Token> token;
        bool awaited = false;
    };
    std::vector<Mailbox> mailboxes;

private:
    using Wakening = std::pair<Time, int>;

    static void enter();
    void yield() { sleep_until(clock_); }
    Time random_share_of(Time time);

    std::function<void(int)> program_;
    std::vector<ucontext_t> contexts_;
    ucontext_t scheduler_{};
    std::priority_queue<Wakening, std::vector<Wakening>, std::greater<>> ready_;
    std::multimap<Time, std::function<void()>> actions_;
    std::vector<Time> node_free_at_;
    std::vector<int> at_barrier_;
    std::mt19937_64 random_;
    int running_ = 0;
    int finished_ = 0;
    Time clock_{};
    Time horizon_{};
};

}  // namespace commtrail::simulator
