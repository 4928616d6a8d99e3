// Turns sites into function, file and line.
#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "commset/id_map.hpp"
#include "output/model/definitions.hpp"

namespace commtrail {

struct RenumberedSites {
    IdMap::Of<SiteId> new_ids;

    /// Continues a map that led to the earlier ids.
    void renumber(IdMap& ids) const;
};

/// Fills in each site that has no file yet, looking each address up once. Each inlined function becomes a site of its
/// own, and sites that read the same become one, so the sites get new ids. It reads local files only: the module's if
/// that still has the build id of the run, or else its copy in the folder `kept`. With neither, it adds a note to the
/// gaps.
RenumberedSites resolve_sites(Definitions& definitions, const std::filesystem::path& kept);

/// Where the copy of a module that was rebuilt during the run is.
std::filesystem::path kept_copy(const std::filesystem::path& kept, const Module& module);

/// Tells the versions of a file apart if it was linked without a build id.
std::string substitute_build_id(const struct stat& file);

}  // namespace commtrail
