// An archive's anchor file and global definitions as they are stored, in any order and with OTF2's references.
#pragma once

#include <otf2/otf2.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "commset/group.hpp"
#include "output/model/definitions.hpp"

namespace commtrail::otf2 {

struct StoredDefinitions {
    using Ref = uint32_t;
    template <typename Row>
    using Rows = std::map<Ref, Row>;

    struct LocationGroup {
        Ref node, creator;
    };
    struct Location {
        uint64_t events;
        Ref group;
    };
    struct Region {
        Ref name;
        OTF2_RegionRole role;
        OTF2_Paradigm paradigm;
    };
    struct Group {
        commtrail::Group members;
        bool is_self, events_use_world_ranks;
    };
    struct Comm {
        Ref name, group, other, parent;
    };
    /// A window, or the handle of an open file, whose `name` refers to `files`.
    struct OnComm {
        Ref name, comm;
    };
    struct SourceLine {
        Ref file;
        uint32_t line;
    };
    struct Context {
        Ref region, source_line, parent;
    };
    struct Dimension {
        uint32_t size;
        bool periodic;
    };
    struct Topology {
        Ref comm;
        std::vector<Ref> dimensions;
    };
    struct Property {
        Ref owner, name;
        OTF2_Type type;
        OTF2_AttributeValue value;
    };

    std::string creator;
    unsigned version = 0;  ///< Of our conventions.
    bool is_ours = false;
    uint64_t event_chunk_bytes = 0;
    uint64_t definition_chunk_bytes = 0;
    Timeline timeline;

    Rows<std::string> strings;
    Rows<Ref> attributes, parameters, nodes, metric_members, files;  ///< Their names.
    Rows<LocationGroup> location_groups;
    std::map<OTF2_LocationRef, Location> locations, metric_locations;
    std::vector<OTF2_LocationRef> rank_locations;  ///< By world rank.
    Rows<Region> regions;
    Rows<Group> groups;  ///< Those of MPI.
    Rows<Comm> comms;
    Rows<OnComm> windows, handles;
    Rows<SourceLine> source_lines;
    Rows<Context> contexts;
    Rows<std::vector<Ref>> metric_classes;
    Rows<Ref> metric_instances;  ///< Their classes.
    Rows<Dimension> dimensions;
    Rows<Topology> topologies;
    std::vector<Property> node_properties, context_properties;

    std::set<std::string_view> duplicated;  ///< The kinds of which one reference has two definitions.

    /// It marks its MPI functions, and the bounds of its time are right.
    bool keeps_conventions() const { return is_ours || creator.starts_with("Score-P"); }
    /// Empty where undefined.
    std::string_view text(Ref string) const {
        const auto found = strings.find(string);
        return found == strings.end() ? std::string_view() : found->second;
    }
};

/// Throws an Error that names the file that is missing or damaged.
StoredDefinitions read_stored_definitions(const std::filesystem::path& anchor);

}  // namespace commtrail::otf2
