// Turns sites into function, file and line.
#pragma once

#include "output/model/definitions.hpp"

namespace commtrail {

/// Fills in each site that has no file yet, looking each address up once. It reads local files only, and only those
/// that still have the build id of the run.
void resolve_sites(Definitions& definitions);

}  // namespace commtrail
