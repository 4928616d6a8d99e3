// Recognises MPI functions by name, for tools that record them as regions like any other.
#pragma once

#include <string_view>

#include "output/model/definitions.hpp"

namespace commtrail::otf2 {

/// `MPI_Send` and Fortran's `mpi_send_` give MPI_Send with its role. Any other name gives a user region.
Region region_named(std::string_view name);

}  // namespace commtrail::otf2
