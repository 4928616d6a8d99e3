#include "output/otf2/catalogue.hpp"

#include <algorithm>
#include <sstream>
#include <tuple>

#include "output/base/error.hpp"
#include "output/otf2/foreign_regions.hpp"
#include "output/otf2/stored_definitions.hpp"
#include "output/stream/trace.hpp"

namespace commtrail::otf2 {
namespace {

using Stored = StoredDefinitions;
using Ref = Stored::Ref;

template <typename Row>
const Row* find(const Stored::Rows<Row>& rows, Ref ref) {
    const auto found = rows.find(ref);
    return found == rows.end() ? nullptr : &found->second;
}

void add_names(const Stored& stored, Catalogue& to) {
    for (const auto& [ref, text] : stored.strings) to.names.set(ref, to.definitions.names.add(text));
    for (const auto& [ref, name] : stored.attributes) {
        for (uint32_t row = 0; row < attributes.size(); ++row) {
            const bool applies = stored.is_ours || Attribute{row} == Attribute::site ||
                                 Attribute{row} == Attribute::process_id || Attribute{row} == Attribute::offset;
            if (applies && attributes[row].name == stored.text(name)) to.attributes.set(ref, Attribute{row});
        }
    }
    for (const auto& [ref, name] : stored.parameters) {
        to.parameter_names.set(ref, to.names[name]);
        if (stored.is_ours && ref < parameter_count && parameter_name(ref) == stored.text(name))
            to.parameters.set(ref, Parameter{ref});
    }
    for (const auto& [ref, members] : stored.metric_classes) {
        for (const Ref member : members) {
            const Ref* name = find(stored.metric_members, member);
            to.metrics[ref].push_back(name == nullptr ? NameId::none : to.names[*name]);
        }
    }
    for (const auto& [ref, of] : stored.metric_instances) to.metrics[ref] = to.metrics[of];
}

/// The name of a communicator or window, which is none where it is empty.
NameId given_name(const Stored& stored, const Catalogue& to, Ref name) {
    return stored.text(name).empty() ? NameId::none : to.names[name];
}

/// Ranks follow MPI's list of locations. Processes that are not in it come after those that are.
void add_locations(const Stored& stored, Catalogue& to) {
    const auto process_of = [&](Ref group) {
        const Stored::LocationGroup* row = find(stored.location_groups, group);
        const bool is_device = !stored.is_ours && row != nullptr && row->creator != OTF2_UNDEFINED_LOCATION_GROUP;
        return is_device ? row->creator : group;
    };
    const auto add_process = [&](Ref group) {
        const Stored::LocationGroup* row = find(stored.location_groups, group);
        const Ref* host = row == nullptr ? nullptr : find(stored.nodes, row->node);
        return to.definitions.processes.add({.host = host == nullptr ? NameId::none : given_name(stored, to, *host)});
    };
    std::map<Ref, WorldRank> processes;
    std::map<OTF2_LocationRef, WorldRank> main_threads;
    for (const OTF2_LocationRef ref : stored.rank_locations) {
        const auto location = stored.locations.find(ref);
        const Ref group = location == stored.locations.end() ? OTF2_UNDEFINED_LOCATION_GROUP : location->second.group;
        processes.emplace(group, main_threads[ref] = add_process(group));
    }
    enum class Place { main_thread, thread, meter };
    std::vector<std::tuple<WorldRank, Place, OTF2_LocationRef, uint64_t>> order;
    for (const auto& [ref, location] : stored.locations) {
        const Ref process = process_of(location.group);
        if (!processes.contains(process)) processes[process] = add_process(process);
        const bool is_main = main_threads.contains(ref);
        order.emplace_back(is_main ? main_threads[ref] : processes[process],
                           is_main ? Place::main_thread : Place::thread, ref, location.events);
    }
    // Our metric locations hold samples. Those of other tools hold counters, and follow the threads of their process.
    // One that measures a node or the machine belongs to no process, and is shown with the first rank.
    for (const auto& [ref, location] : stored.metric_locations) {
        if (stored.is_ours) break;
        if (to.definitions.processes.empty()) add_process(location.group);
        const auto process = processes.find(process_of(location.group));
        order.emplace_back(process != processes.end() ? process->second : WorldRank{0}, Place::meter, ref,
                           location.events);
    }
    std::sort(order.begin(), order.end());
    Location last;
    for (const auto& [rank, place, ref, events] : order) {
        const uint32_t next_thread = rank == last.rank ? last.thread + 1 : 0;
        last = {rank, stored.is_ours ? static_cast<uint32_t>(ref >> 32) : next_thread, events};
        to.definitions.locations.add(last);
        to.locations.add({ref, last.events > 0});
    }
}

void add_samples(const Stored& stored, Catalogue& to) {
    for (const auto& [ref, location] : stored.metric_locations) {
        const auto rank = static_cast<WorldRank>(location.group);
        if (to.definitions.processes.contains(rank)) to.definitions.samples[rank] = location.events;
    }
    for (const auto& [ref, names] : to.metrics) {
        const std::string_view name = names.empty() ? "" : to.definitions.name(names.front());
        const auto* found = std::find(sample_kind_names.begin(), sample_kind_names.end(), name);
        if (found != sample_kind_names.end())
            to.sample_kinds[ref] = static_cast<SampleKind>(found - sample_kind_names.begin());
    }
}

Region translate(const Stored& stored, const Stored::Region& region) {
    const std::string_view name = stored.text(region.name);
    if (region.paradigm == OTF2_PARADIGM_MPI) {
        const auto* role = std::find(region_roles.begin() + 1, region_roles.end(), region.role);
        const bool is_known = role != region_roles.end();
        return {std::string(name), is_known ? static_cast<Role>(role - region_roles.begin()) : Role::function};
    }
    return stored.keeps_conventions() ? Region{std::string(name), Role::user} : region_named(name);
}

/// Some tools define each region once per process, so foreign regions with one name are one region.
void add_regions(const Stored& stored, Catalogue& to) {
    std::map<std::pair<std::string, Role>, RegionId> known;
    for (const auto& [ref, row] : stored.regions) {
        const bool is_program = stored.is_ours && row.paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM;
        if (row.paradigm == OTF2_PARADIGM_SAMPLING || is_program) continue;
        const Region region = translate(stored, row);
        const auto [place, is_new] = known.try_emplace({region.name, region.role});
        if (is_new || stored.is_ours) place->second = to.definitions.regions.add(region);
        to.regions.set(ref, place->second);
    }
}

Site site_at(const Stored& stored, Ref source_line) {
    const Stored::SourceLine* place = find(stored.source_lines, source_line);
    return place == nullptr ? Site{} : Site{.file = std::string(stored.text(place->file)), .line = place->line};
}

void add_sites(const Stored& stored, Catalogue& to) {
    Definitions& definitions = to.definitions;
    RefMap<SiteId> own_sites;
    for (const auto& [ref, context] : stored.contexts) {
        const SiteId parent = own_sites[context.parent];
        const SiteId caller = parent != SiteId::none ? parent : to.context_sites[context.parent];
        to.context_sites.set(ref, caller);
        to.context_regions.set(ref, to.regions[context.region]);
        const bool is_called_region = to.regions[context.region] != RegionId::none;
        definitions.has_call_paths |= is_called_region;
        if (is_called_region && !stored.source_lines.contains(context.source_line)) continue;
        Site site = site_at(stored, context.source_line);
        site.caller = caller;
        if (const Stored::Region* region = find(stored.regions, context.region))
            site.function = stored.text(region->name);
        own_sites.set(ref, definitions.sites.add(std::move(site)));
        to.source_lines.set(context.source_line, own_sites[ref]);
    }
    to.source_lines.set(OTF2_UNDEFINED_SOURCE_CODE_LOCATION, SiteId::none);
    for (const auto& [ref, place] : stored.source_lines) {
        if (to.source_lines[ref] == SiteId::none) to.source_lines.set(ref, definitions.sites.add(site_at(stored, ref)));
    }
    std::map<Ref, ModuleId> modules;
    for (const auto& [context, name, type, value] : stored.context_properties) {
        if (own_sites[context] == SiteId::none) continue;
        Site& site = definitions.sites[own_sites[context]];
        if (type == OTF2_TYPE_UINT64 && stored.text(name) == "INSTRUCTION OFFSET") site.offset = value.uint64;
        if (type != OTF2_TYPE_STRING || stored.text(name) != "EXECUTABLE/SHARED OBJECT") continue;
        const auto [module, is_new] = modules.try_emplace(value.stringRef);
        if (is_new) module->second = definitions.modules.add({std::string(stored.text(value.stringRef)), ""});
        site.module = module->second;
    }
}

bool lies_within(const Group& group, size_t processes) {
    int32_t start = 0;
    return std::all_of(group.runs().begin(), group.runs().end(), [&](const Group::Run& run) {
        const int64_t last = run.first + int64_t{run.stride} * (run.end - std::exchange(start, run.end) - 1);
        return static_cast<size_t>(std::max<int64_t>(run.first, last)) < processes;
    });
}

void add_communicators(const Stored& stored, Catalogue& to) {
    Definitions& definitions = to.definitions;
    for (const auto& [ref, group] : stored.groups) {
        if (group.is_self || !lies_within(group.members, definitions.processes.size())) continue;
        to.groups.set(ref, definitions.groups.add(group.members));
    }
    for (const auto& [ref, comm] : stored.comms) {
        const Stored::Group* group = find(stored.groups, comm.group);
        if (group == nullptr || (!group->is_self && to.groups[comm.group] == GroupId::none)) continue;
        const GroupId other = to.groups[comm.other];
        // OTF2 lets a side of an intercommunicator be the group of "self", which does not tell who that is.
        if (comm.other != OTF2_UNDEFINED_GROUP && (group->is_self || other == GroupId::none)) continue;
        const int32_t peers =
            std::max(group->members.size(), other == GroupId::none ? 1 : definitions.groups[other].size());
        to.peers.add({static_cast<uint32_t>(peers), group->events_use_world_ranks});
        to.comms.set(ref, definitions.comms.add({.group = to.groups[comm.group],
                                                 .other = other,
                                                 .parent = to.comms[comm.parent],
                                                 .name = given_name(stored, to, comm.name)}));
    }
    for (const auto& [ref, topology] : stored.topologies) {
        if (to.comms[topology.comm] == CommId::none) continue;
        CartesianTopology& grid = definitions.topologies[to.comms[topology.comm]] = {};
        for (const Ref each : topology.dimensions) {
            const Stored::Dimension* dimension = find(stored.dimensions, each);
            grid.sizes.push_back(dimension == nullptr ? 1 : static_cast<int32_t>(dimension->size));
            grid.periodic.push_back(dimension != nullptr && dimension->periodic ? 1 : 0);
        }
    }
    for (const auto& [ref, window] : stored.windows) {
        if (to.comms[window.comm] == CommId::none) continue;
        to.windows.set(
            ref, definitions.windows.add({.comm = to.comms[window.comm], .name = given_name(stored, to, window.name)}));
    }
    for (const auto& [ref, handle] : stored.handles) {
        const Ref* path = find(stored.files, handle.name);
        if (to.comms[handle.comm] == CommId::none || path == nullptr) continue;
        to.files.set(ref, definitions.files.add({.comm = to.comms[handle.comm], .path = to.names[*path]}));
    }
}

template <typename Id, typename Row>
void set_origin(const Catalogue& catalogue, const std::string& text, const RefMap<Id>& ids, Table<Id, Row>& rows) {
    Ref ref = 0;
    Ref creator = 0;
    Ref site = 0;
    std::string uuid;
    if (!(std::istringstream(text) >> ref >> uuid >> creator >> site) || ids[ref] == Id::none) return;
    Row& row = rows[ids[ref]];
    row.uuid = Uuid::parse(uuid).value_or(Uuid{});
    row.creator = catalogue.regions[creator];
    row.site = catalogue.source_lines[site];
}

void add_properties(const Stored& stored, Catalogue& to) {
    Definitions& definitions = to.definitions;
    for (const Stored::Property& property : stored.node_properties) {
        if (property.type != OTF2_TYPE_STRING) continue;
        const std::string_view name = stored.text(property.name);
        const std::string text(stored.text(property.value.stringRef));
        if (name == comm_property) set_origin(to, text, to.comms, definitions.comms);
        if (name == window_property) set_origin(to, text, to.windows, definitions.windows);
        const size_t ranks = definitions.processes.size();
        if (name == gap_property)
            definitions.gaps.push_back(stored.version == 1 ? gap_of_version_1(text, ranks)
                                                           : Gap{GapKind::damaged, {}, text});
        if (name == gap_kind_property && !definitions.gaps.empty())
            read_kind_and_ranks(text, ranks, definitions.gaps.back());
        if (int32_t tag = 0; name == tag_property && std::istringstream(text) >> tag) {
            definitions.tag_names[Tag{tag}] = definitions.names.add(text.substr(text.find(' ') + 1));
        }
    }
}

}  // namespace

Catalogue::Catalogue(const std::filesystem::path& anchor) : folder(std::filesystem::path(anchor).replace_extension()) {
    const Stored stored = read_stored_definitions(anchor);
    is_ours = stored.is_ours;
    keeps_conventions = stored.keeps_conventions();
    event_chunk_bytes = stored.event_chunk_bytes;
    definition_chunk_bytes = stored.definition_chunk_bytes;
    definitions.creator = stored.creator;
    definitions.timeline = stored.timeline;
    add_names(stored, *this);
    add_locations(stored, *this);
    if (is_ours) add_samples(stored, *this);
    add_regions(stored, *this);
    kinds = FunctionKinds(definitions);
    add_sites(stored, *this);
    add_communicators(stored, *this);
    add_properties(stored, *this);
    for (const std::string_view kind : stored.duplicated) {
        flaws.push_back(fmt::format("The trace has duplicate definitions of a {}.", kind));
    }
    const auto is_mpi = [](const Region& region) { return region.is_mpi(); };
    if (!is_ours && std::none_of(definitions.regions.begin(), definitions.regions.end(), is_mpi)) {
        flaws.emplace_back(no_mpi_calls);
    }
}

std::filesystem::path Catalogue::file_of(LocationId location, std::string_view extension) const {
    return folder / fmt::format("{}{}", locations[location].ref, extension);
}

}  // namespace commtrail::otf2
