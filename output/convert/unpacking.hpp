// Turns packs into an OTF2 archive.
#pragma once

#include "output/pack/pack_trace.hpp"
#include "output/team/team.hpp"

namespace commtrail::pack {

struct Unpacked {
    std::string summary;
    std::vector<std::string> flaws;  ///< Damage, which is in the gaps of the archive too.
};

/// Collective, and only the root gets the result. Writes the archive into `to`. Each process has opened `trace`, and
/// reads only the parts that it writes. Ranks outside `ranks` keep their numbers, and get no events.
Unpacked unpack(Team& team, PackTrace& trace, const std::set<WorldRank>& ranks, const TraceFolder& to,
                std::optional<uint64_t> reserve);

}  // namespace commtrail::pack
