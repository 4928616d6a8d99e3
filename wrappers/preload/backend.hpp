// What the preload and a back end tell each other.
#pragma once

#include <commtrail/annotate.h>

#include "output/mpi/function.hpp"

namespace commtrail {

struct Backend {
    // From the preload. The layout is that of one release, and a back end of another declines.
    const char* version;
    const char* starting_directory;
    int (*standard_error)();
    void* library;               ///< The handle of the MPI library.
    void* real[function_count];  ///< The MPI library's PMPI_ functions; null where it has none.

    // From the back end.
    void* wrappers[function_count];  ///< Null where a call goes straight to MPI.
    commtrail_annotations annotations;
    void (*module_unloaded)();
    /// The wrapper for a Fortran routine that may not call the C function, or null. `real_routine` is what it calls.
    void* (*wrap_fortran)(size_t routine, void* real_routine);
};

/// The one name that a back end exports. False if it declines.
using AttachBackend = bool (*)(Backend& backend);
inline constexpr const char* attach_backend_name = "commtrail_attach_backend";

}  // namespace commtrail
