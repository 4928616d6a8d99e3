// How every command spells sites, communicators, windows and tags.
#pragma once

#include "output/base/labels.hpp"
#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail {

/// `solver.c:88`, `libfoo.so+0x1a2b`, or empty where the site is unknown.
std::string site_label(const Definitions& definitions, SiteId site);
/// Its name, or `comm 7`.
std::string comm_label(const Definitions& definitions, CommId comm);
/// Its name, or `window 3`.
std::string window_label(const Definitions& definitions, WindowId window);
/// `Solution(7)`, `7` or `any`.
std::string tag_label(const Definitions& definitions, Tag tag);

}  // namespace commtrail
