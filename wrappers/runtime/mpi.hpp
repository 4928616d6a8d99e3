// mpi.h, with every function that the library exports declared.
#pragma once

#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#define OMPI_WANT_MPI_INTERFACE_WARNING 0
#include <mpi.h>
#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include "wrappers/runtime/newer_functions.hpp"

#ifdef __cplusplus
namespace commtrail {

// For where an MPI departs from the standard.
#ifdef MPICH
inline constexpr bool is_mpich = true;
#else
inline constexpr bool is_mpich = false;
#endif
#ifdef OPEN_MPI
inline constexpr bool is_open_mpi = true;
#else
inline constexpr bool is_open_mpi = false;
#endif

}  // namespace commtrail
#endif
