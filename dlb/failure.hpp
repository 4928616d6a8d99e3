// The exception that the C interface turns into a code.
#pragma once

#include <commtrail/dlb.h>

namespace commtrail::dlb {

struct Failure {
    int code;
};

inline void require(bool condition, int code) {
    if (!condition) [[unlikely]]
        throw Failure{code};
}

inline void check(int mpi_result) { require(mpi_result == MPI_SUCCESS, COMMTRAIL_DLB_MPI_FAILED); }

}  // namespace commtrail::dlb
