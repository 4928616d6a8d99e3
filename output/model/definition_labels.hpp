// How every command spells sites, communicators, windows and tags.
#pragma once

#include "output/base/labels.hpp"
#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail {

// These three are empty where the site is unknown.
/// `relax (solver.c:88)` or `Grid::swap (libfoo.so+0x1a2b)`. Only the place, if the function has no name.
std::string site_label(const Definitions& definitions, SiteId site);
/// The short name of the site's function, or `code in libfoo.so` if it has none.
std::string function_label(const Definitions& definitions, SiteId site);
/// `solver.c:88` or `libfoo.so+0x1a2b`. This is the member `site` in JSON.
std::string place_label(const Definitions& definitions, SiteId site);

/// The same as `site_label`, from its two parts. Either may be empty.
std::string site_label(const std::string& function, const std::string& place);
/// The site and its callers, the innermost first.
std::vector<SiteId> path_of(const Definitions& definitions, SiteId site);

/// Its name, or `comm 7`.
std::string comm_label(const Definitions& definitions, CommId comm);
/// Its name, or `window 3`.
std::string window_label(const Definitions& definitions, WindowId window);
/// `Solution(7)`, `7` or `any`.
std::string tag_label(const Definitions& definitions, Tag tag);

}  // namespace commtrail
