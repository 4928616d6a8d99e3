// commtrail recover, which is linked both into the command and into an MPI program.
#pragma once

#include "output/team/team.hpp"

namespace commtrail::cli {

/// The ranks that recover together. Null without a launcher.
inline Team* recovery_team = nullptr;

}  // namespace commtrail::cli
