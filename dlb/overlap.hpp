// Finds out whether the ranks' ranges of jobs overlap, without any rank holding them all.
#pragma once

#include "dlb/communicator.hpp"

namespace commtrail::dlb {

/// Collective. All ranks get the same answer.
bool ranges_overlap(Communicator& comm, Range own);

}  // namespace commtrail::dlb
