// Records what the program's threads do between MPI calls, and the signal that ends it.
#pragma once

namespace commtrail::sampler {

/// Call it once, when MPI has started. Sampling ends with the background thread.
void start();

}  // namespace commtrail::sampler
