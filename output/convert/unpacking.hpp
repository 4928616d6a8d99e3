// Turns packs into an OTF2 archive.
#pragma once

#include "output/pack/pack_trace.hpp"

namespace commtrail::pack {

/// Writes the archive into `to`, on all cores, and returns the summary. Ranks outside `ranks` keep their numbers, and
/// get no events. Damage goes into the flaws of `trace` and the gaps of the archive.
std::string unpack(PackTrace& trace, const std::set<WorldRank>& ranks, const TraceFolder& to,
                   std::optional<uint64_t> reserve);

}  // namespace commtrail::pack
