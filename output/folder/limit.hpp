// How much room each rank may take, for its journal and for its part of the archive.
#pragma once

#include "output/folder/folder.hpp"
#include "output/folder/settings.hpp"
#include "output/journal/local_definitions.hpp"

namespace commtrail {

/// Whether no option sets the limit, so that it depends on the free space.
inline bool has_default_limit(const Settings& settings) { return settings.max_size == 0 && !settings.profile; }

/// For one of `ranks` ranks that record into `folder`. Its journal is in `home`, which may be a scratch folder.
journal::Limit limit_of_rank(const Settings& settings, const TraceFolder& folder, const TraceFolder& home,
                             int32_t ranks);

}  // namespace commtrail
