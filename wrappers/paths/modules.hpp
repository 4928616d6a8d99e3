// Tells whose code an address is in.
#pragma once

#include "output/model/definitions.hpp"

namespace commtrail {

enum class Caller : uint8_t {
    program,
    layer,  ///< A language binding or another tool, which passes the program's call on.
    mpi,    ///< MPI itself, or the tracer.
};

/// Who made the call that returns to `address`.
Caller caller_at(uintptr_t address);

/// The module that holds `address`, and the address as the module's file has it.
std::pair<Module, uint64_t> locate(uintptr_t address);

/// Whether a module that `locate` has found is gone.
bool has_lost_a_located_module();

}  // namespace commtrail
