// Tells whose code an address is in.
#pragma once

#include <cstdint>

namespace commtrail {

enum class Caller : uint8_t {
    program,
    layer,  ///< A language binding or another tool, which passes the program's call on.
    mpi,    ///< MPI itself, or the tracer.
};

/// Who made the call that returns to `address`.
Caller caller_at(uintptr_t address);

}  // namespace commtrail
