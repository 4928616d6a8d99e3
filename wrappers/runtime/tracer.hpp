// The state that all threads of the traced process share.
#pragma once

#include <atomic>

#include "output/mpi/function.hpp"
#include "wrappers/runtime/brief_lock.hpp"
#include "wrappers/runtime/own_stack.hpp"
#include "wrappers/runtime/recorder.hpp"

namespace commtrail {

/// The MPI library's own functions.
inline void* real_functions[function_count];
/// Counts changes of the state below, so that a wrapper checks for all of them with one comparison.
inline std::atomic<uint64_t> state_changes = 1;

struct Tracer {
    template <typename Change>
    void change_state(Change&& change) {
        change(*this);
        state_changes.fetch_add(1, std::memory_order_release);
    }

    /// Opens the journal at the first call. A process that makes only queries leaves no file.
    Recorder& recorder();
    Recorder* recorder_if_open() { return recorder_.load(); }
    /// A child that was forked before MPI started is traced from here on, into a journal of its own.
    void before_start_of_mpi();

    Settings settings;
    std::vector<std::string> complaints;  ///< About the settings, for the first rank to print.
    std::atomic<bool> paused = false;
    std::atomic<bool> stopped = false;   ///< The journal has failed. Calls are still followed, but not recorded.
    std::atomic<bool> detached = false;  ///< The trace has ended, or this is a forked child. Calls go straight to MPI.
    std::atomic<uint64_t> unloads = 0;
    /// A process that dies in this first call keeps its journal.
    std::atomic<bool> has_tried_to_start = false;

private:
    std::once_flag opening_;
    std::atomic<Recorder*> recorder_ = nullptr;
};

/// Never destroyed: the program may call MPI from its own destructors.
Tracer& tracer();
inline Recorder& recorder() { return tracer().recorder(); }

}  // namespace commtrail
