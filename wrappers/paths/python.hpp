// The Python frames of the calling thread, for CPython 3.11 to 3.15.
//
// mpi4py releases the GIL around most calls. So this only reads, and only what the thread's own frames keep alive.
#pragma once

#include <vector>

#include "wrappers/paths/code_map.hpp"

namespace commtrail::python {

/// Whether `module` is an interpreter whose frames can be read, or only passes that interpreter's calls on.
bool is_part_of_interpreter(const CodeModule& module);

/// Equal where `frames` are.
uint64_t hash_frames(uint64_t seed);

/// From the innermost outwards.
std::vector<Site> frames();

}  // namespace commtrail::python
