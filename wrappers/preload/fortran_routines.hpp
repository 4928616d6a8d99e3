// The Fortran routines that an MPI may implement without its C function, because they store Fortran's own values or
// callbacks. All others are seen when they call C.
#pragma once

// clang-format off
#define COMMTRAIL_FORTRAN_ROUTINES(X)                               \
    X(MPI_Attr_get, mpi_attr_get)                                   \
    X(MPI_Attr_put, mpi_attr_put)                                   \
    X(MPI_Comm_create_errhandler, mpi_comm_create_errhandler)       \
    X(MPI_Comm_create_keyval, mpi_comm_create_keyval)               \
    X(MPI_Comm_get_attr, mpi_comm_get_attr)                         \
    X(MPI_Comm_set_attr, mpi_comm_set_attr)                         \
    X(MPI_Errhandler_create, mpi_errhandler_create)                 \
    X(MPI_File_create_errhandler, mpi_file_create_errhandler)       \
    X(MPI_Keyval_create, mpi_keyval_create)                         \
    X(MPI_Session_create_errhandler, mpi_session_create_errhandler) \
    X(MPI_Type_create_keyval, mpi_type_create_keyval)               \
    X(MPI_Type_get_attr, mpi_type_get_attr)                         \
    X(MPI_Type_match_size, mpi_type_match_size)                     \
    X(MPI_Type_set_attr, mpi_type_set_attr)                         \
    X(MPI_Win_create_errhandler, mpi_win_create_errhandler)         \
    X(MPI_Win_create_keyval, mpi_win_create_keyval)                 \
    X(MPI_Win_get_attr, mpi_win_get_attr)                           \
    X(MPI_Win_set_attr, mpi_win_set_attr)
// clang-format on

namespace commtrail {

/// Each routine has two symbols: that of mpif.h and `use mpi`, then that of `use mpi_f08`.
#define COMMTRAIL_SPELL(function, name) #name "_", #name "_f08_",
inline constexpr char fortran_symbols[][40] = {COMMTRAIL_FORTRAN_ROUTINES(COMMTRAIL_SPELL)};
#undef COMMTRAIL_SPELL
inline constexpr unsigned fortran_symbol_count = sizeof fortran_symbols / sizeof fortran_symbols[0];

}  // namespace commtrail
