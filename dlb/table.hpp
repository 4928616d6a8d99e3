// Prints all ranks' statistics as a table.
#pragma once

#include <commtrail/dlb_stats.h>

#include <cstdio>

#include "dlb/private_comm.hpp"

namespace commtrail::dlb {

/// Collective. Rank 0 prints, and holds one other rank's row at a time.
void print_table(const PrivateComm& comm, const commtrail_dlb_stats& own, FILE* file);

}  // namespace commtrail::dlb
