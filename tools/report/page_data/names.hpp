// The texts and call paths of one pack, each stored once.
#pragma once

#include <tsl/robin_map.h>

#include "output/matching/participants.hpp"
#include "output/model/definitions.hpp"
#include "tools/report/page_data/pack.hpp"

namespace commtrail::page {

/// Writes the member `names`, and the columns `frames.name` and `frames.caller`.
class Names {
public:
    Names(const Definitions& definitions, Pack& pack);

    uint32_t of(std::string_view text);
    /// The number of the path's innermost frame, or -1. Paths that read the same have one number.
    int32_t path(SiteId site);

private:
    const Definitions& definitions_;
    Pack& pack_;
    tsl::robin_map<std::string, uint32_t> names_;
    tsl::robin_map<SiteId, int32_t> paths_;
    WordPairMap<int32_t> frames_;  ///< By name and caller.
};

}  // namespace commtrail::page
