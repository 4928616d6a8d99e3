// Notes where a thread gets a signal that ends the process.
//
// The handler takes the place only of the default action, or of a handler that MPI or the Fortran runtime has set to
// print a backtrace. It hands the signal on to that, so the output, the exit status and the core dump stay as they are.
#pragma once

#include <functional>

#include "wrappers/sampler/observation.hpp"

namespace commtrail::sampler {

void watch_for_fatal_signals();
/// Puts the earlier actions back, where the program has not set its own since.
void stop_watching_for_fatal_signals();

/// For the background thread, which the handler wakes. If a thread is about to die, it waits until `record` returns.
void record_fatal_signal(const std::function<void(Observation)>& record);

}  // namespace commtrail::sampler
