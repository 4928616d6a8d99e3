// Finds out whether the ranks' ranges of jobs overlap, and no rank needs to hold them all.
#pragma once

#include "dlb/private_comm.hpp"

namespace commtrail::dlb {

/// Collective. All ranks get the same answer.
bool ranges_overlap(PrivateComm& comm, Range own);

}  // namespace commtrail::dlb
