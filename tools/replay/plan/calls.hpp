// The MPI calls of one rank, each with its events, in the order in which its threads began them.
#pragma once

#include "output/stream/calls.hpp"
#include "output/stream/trace.hpp"

#include <map>

namespace commtrail::replay {

/// An MPI call inside another, from a callback, cuts the outer one in two. An event outside all calls gets a Call of
/// its own. Times are nanoseconds since the trace began.
struct Call : CallFrame {
    uint16_t thread = 0;  ///< The thread of the replay that makes it.
    std::vector<Event::Body> events{};
};

class Calls {
public:
    Calls(Trace& trace, WorldRank rank);
    ~Calls();

    /// Null at the end. Valid until the next call. With several threads, no two calls begin at the same time.
    const Call* next();

private:
    class Thread;

    uint16_t number_for_thread(Ticks first_call);

    WorldRank rank_;
    FunctionKinds kinds_;
    std::vector<std::unique_ptr<Thread>> threads_;
    std::vector<Thread*> waiting_;  ///< A heap of those that have a call ready.
    Thread* current_ = nullptr;
    Ticks latest_begin_{};
    uint32_t numbers_given_ = 0;
    std::multimap<Ticks, uint16_t> ended_;  ///< The numbers of threads that have made their last call, by its end.
};

}  // namespace commtrail::replay
