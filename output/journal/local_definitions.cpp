#include "output/journal/local_definitions.hpp"

#include <algorithm>

namespace commtrail::journal {
namespace {

template <typename Id, typename Row>
void read_row(Cursor& cursor, size_t most_rows, Table<Id, Row>& table) {
    const auto id = cursor.take<Id>();
    auto row = cursor.take<Row>();
    if (raw(id) >= most_rows) throw Malformed();
    table.grow_to(id) = std::move(row);
}

template <typename Key, typename Row>
void read_row(Cursor& cursor, std::map<Key, Row>& map) {
    auto [key, row] = cursor.take<std::pair<Key, Row>>();
    map[key] = std::move(row);
}

void read_identity(Cursor& cursor, Identity& into) {
    auto identity = cursor.take<Identity>();
    const bool placed = raw(identity.rank) >= 0 && raw(identity.rank) < identity.size;
    if (identity.size < 0 || identity.size > most_ranks || (!placed && identity.rank != WorldRank::none)) {
        throw Malformed();
    }
    into = std::move(identity);
}

/// Members are ranks of the job, or none for processes of other jobs.
bool is_sound(const Group& group, int32_t world_size) {
    int64_t start = 0;
    for (const Group::Run& run : group.runs()) {
        const int64_t last = run.first + (run.end - start - 1) * run.stride;
        if (run.end <= start || run.end > most_ranks) return false;
        if (std::min<int64_t>(run.first, last) < -1 || std::max<int64_t>(run.first, last) >= world_size) return false;
        start = run.end;
    }
    return true;
}

bool is_sound(const CartesianTopology& topology, int64_t ranks) {
    int64_t cells = 1;
    for (const int32_t size : topology.sizes) {
        if (size < 1 || (cells *= size) > ranks) return false;
    }
    return cells == ranks && topology.sizes.size() == topology.periodic.size() && topology.sizes.size() <= UINT8_MAX;
}

template <typename Id, typename Row>
void require(const Table<Id, Row>& table, Id& id) {
    if (!table.contains(id)) id = Id::none;
}

void drop_from_comms(LocalDefinitions& all) {
    for (Group& group : all.groups) {
        if (!is_sound(group, all.identity.size)) group = {};
    }
    const auto is_lost = [&](GroupId id) {
        return id != GroupId::none && (!all.groups.contains(id) || all.groups[id].size() == 0);
    };
    const auto require_origin = [&](auto& made) {
        require(all.names, made.name);
        require(all.regions, made.creator);
        require(all.sites, made.site);
    };
    // A nil UUID marks a row as lost.
    uint32_t index = 0;
    for (Communicator& comm : all.comms) {
        if (is_lost(comm.group) || is_lost(comm.other) || (comm.is_self() && comm.is_inter())) comm = {};
        if (raw(comm.parent) >= index++) comm.parent = CommId::none;
        require_origin(comm);
    }
    const auto has_comm = [&](CommId id) { return all.comms.contains(id) && !all.comms[id].uuid.is_nil(); };
    for (Window& window : all.windows) {
        if (!has_comm(window.comm)) window = {};
        require_origin(window);
    }
    for (OpenFile& file : all.files) {
        if (!has_comm(file.comm)) file = {};
        require(all.names, file.path);
    }
    std::erase_if(all.topologies, [&](const auto& row) {
        return !has_comm(row.first) || all.comms[row.first].is_self() ||
               !is_sound(row.second, all.groups[all.comms[row.first].group].size());
    });
}

}  // namespace

void read_definitions(std::string_view bytes, size_t most_rows, LocalDefinitions& into) {
    for (Cursor cursor(bytes); !cursor.at_end();) {
        switch (cursor.take<Defines>()) {
            case Defines::identity: read_identity(cursor, into.identity); break;
            case Defines::name: read_row(cursor, most_rows, into.names); break;
            case Defines::region: read_row(cursor, most_rows, into.regions); break;
            case Defines::module: read_row(cursor, most_rows, into.modules); break;
            case Defines::site: read_row(cursor, most_rows, into.sites); break;
            case Defines::call_site: read_row(cursor, most_rows, into.call_sites); break;
            case Defines::group: read_row(cursor, most_rows, into.groups); break;
            case Defines::comm: read_row(cursor, most_rows, into.comms); break;
            case Defines::window: read_row(cursor, most_rows, into.windows); break;
            case Defines::file: read_row(cursor, most_rows, into.files); break;
            case Defines::topology: read_row(cursor, into.topologies); break;
            case Defines::tag_name: read_row(cursor, into.tag_names); break;
            case Defines::counter: into.vocabulary.counters.insert(cursor.take<NameId>()); break;
            case Defines::value: into.vocabulary.values.insert(cursor.take<NameId>()); break;
            default: throw Malformed();
        }
    }
}

void drop_dangling_references(LocalDefinitions& definitions) {
    LocalDefinitions& all = definitions;
    for (Region& region : all.regions) {
        if (region.role > Role::file_metadata) region.role = Role::user;
    }
    uint32_t index = 0;
    for (Site& site : all.sites) {
        require(all.modules, site.module);
        if (raw(site.caller) >= index++) site.caller = SiteId::none;
    }
    all.has_call_paths = all.identity.has_call_paths;
    for (CallSite& call_site : all.call_sites) {
        require(all.regions, call_site.region);
        require(all.sites, call_site.site);
        if (all.has_call_paths && call_site.region != RegionId::none)
            all.vocabulary.calls.emplace(call_site.region, call_site.site);
    }
    Process& process = all.identity.process;
    require(all.names, process.host);
    require(all.names, process.program);
    const auto is_lost = [&](NameId id) { return !all.names.contains(id); };
    std::erase_if(process.arguments, is_lost);
    std::erase_if(all.vocabulary.counters, is_lost);
    std::erase_if(all.vocabulary.values, is_lost);
    std::erase_if(all.tag_names, [&](const auto& row) { return is_lost(row.second); });
    drop_from_comms(all);
}

}  // namespace commtrail::journal
