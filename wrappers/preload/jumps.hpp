// The table that the preload's exported names jump through.
#pragma once

#include "output/mpi/function.hpp"
#include "wrappers/preload/fortran_routines.hpp"

namespace commtrail {

// The slots, in order: MPI_X and PMPI_X for each function, the Fortran symbols, and the annotations.
inline constexpr size_t first_fortran_slot = 2 * function_count;
inline constexpr size_t first_annotation_slot = first_fortran_slot + fortran_symbol_count;
inline constexpr size_t slot_count = first_annotation_slot + 6;

extern "C" {
extern void* commtrail_slots[slot_count];
/// The code that jumps through each slot.
[[gnu::visibility("hidden")]] extern const char commtrail_jumps[slot_count][32];
/// Called by a jump whose slot is null. Returns where it should go.
void* commtrail_resolve(void** slot);
}

}  // namespace commtrail
