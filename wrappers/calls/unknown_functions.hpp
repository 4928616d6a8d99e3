// Functions that the MPI library has, and that were not known when this back end was built. None may vanish unremarked.
#pragma once

namespace commtrail {

/// Records with enter and leave each function of functions.txt that mpi.h does not declare. Where its row would have
/// recorded arguments, the first call warns, and gives the trace a gap. `library` is the MPI library's handle.
void bind_undeclared(void** wrappers, void* library);
/// Does the same if the program refers to functions of the MPI library that functions.txt does not list.
void warn_of_unlisted_functions();

}  // namespace commtrail
