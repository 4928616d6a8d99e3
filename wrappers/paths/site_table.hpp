// Gives each call path an id in the journal. Paths with the same outer frames share their sites.
#pragma once

#include <span>

#include "wrappers/paths/code_map.hpp"

namespace commtrail {

/// The site of the innermost of `path`, which runs outwards and is called from `caller`.
SiteId define_path(std::span<const CodeAddress> path, SiteId caller = SiteId::none);

/// The same for frames that already have their function, file and line.
SiteId define_path(std::span<const Site> path);

}  // namespace commtrail
