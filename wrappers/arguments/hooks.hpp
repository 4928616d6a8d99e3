// What each recorded call does with its arguments, for `commtrail check`.
#pragma once

#include "output/mpi/function.hpp"

namespace commtrail::arguments {

/// After the call's Enter, and before it goes to MPI.
template <Function function>
[[gnu::always_inline]] inline void before(auto& /*call*/, auto... /*values*/) {}

/// When MPI has returned, and before the call's Leave.
template <Function function>
[[gnu::always_inline]] inline void after(auto& /*call*/, auto /*result*/, auto... /*values*/) {}

}  // namespace commtrail::arguments
