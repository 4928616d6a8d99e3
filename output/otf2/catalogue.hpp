// An archive's definitions in our terms, and what each of its references stands for.
#pragma once

#include <filesystem>

#include "output/model/samples.hpp"
#include "output/mpi/function_kind.hpp"
#include "output/otf2/conventions.hpp"
#include "output/otf2/ref_map.hpp"

namespace commtrail::otf2 {

struct Catalogue {
    struct StoredLocation {
        OTF2_LocationRef ref = 0;
        bool has_events = false;
    };
    /// How the events on a communicator name their peers.
    struct Peers {
        uint32_t count = 1;
        bool are_world_ranks = false;
    };
    static constexpr auto foreign_attribute = static_cast<Attribute>(UINT32_MAX);
    static constexpr auto foreign_parameter = static_cast<Parameter>(UINT32_MAX);

    /// Throws an Error that names the file that is missing or damaged.
    explicit Catalogue(const std::filesystem::path& anchor);
    /// `extension` is `.evt` or `.def`.
    std::filesystem::path file_of(LocationId location, std::string_view extension) const;

    Definitions definitions;
    FunctionKinds kinds;
    std::vector<std::string> flaws;
    bool is_ours = false;
    bool keeps_conventions = false;
    std::filesystem::path folder;
    uint64_t event_chunk_bytes = 0;
    uint64_t definition_chunk_bytes = 0;
    Table<LocationId, StoredLocation> locations;
    Table<CommId, Peers> peers;

    RefMap<NameId> names;
    RefMap<RegionId> regions;
    RefMap<SiteId> source_lines;
    RefMap<RegionId> context_regions;
    RefMap<SiteId> context_sites;  ///< From where the context's region is called.
    RefMap<GroupId> groups;
    RefMap<CommId> comms;
    RefMap<WindowId> windows;
    RefMap<FileId> files;
    RefMap<Attribute, foreign_attribute> attributes;
    RefMap<Parameter, foreign_parameter> parameters;
    RefMap<NameId> parameter_names;
    std::unordered_map<uint32_t, std::vector<NameId>> metrics;
    std::unordered_map<uint32_t, SampleKind> sample_kinds;  ///< By metric.
};

}  // namespace commtrail::otf2
