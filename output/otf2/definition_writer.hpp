// Writes the global definitions, in the order and with the names that Score-P's readers expect.
#pragma once

#include "output/otf2/numbering.hpp"

namespace commtrail::otf2 {

void write_global_definitions(OTF2_GlobalDefWriter* writer, const Definitions& definitions, const Numbering& numbering,
                              std::string_view action);

}  // namespace commtrail::otf2
