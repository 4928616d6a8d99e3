#include "output/journal/local_definitions.hpp"

#include <algorithm>

namespace commtrail::journal {
namespace {

/// Puts each kind of record in its place.
struct Adder {
    template <typename Id, typename Row>
    void operator()(Defines, Id id, Row& row) const {
        if (raw(id) >= most_rows) throw Malformed();
        const auto tables = std::tie(into.names, into.regions, into.modules, into.sites, into.call_sites, into.groups,
                                     into.comms, into.windows, into.files);
        std::get<Table<Id, Row>&>(tables).grow_to(id) = std::move(row);
    }
    void operator()(Defines, CommId comm, CartesianTopology& grid) const { into.topologies[comm] = std::move(grid); }
    void operator()(Defines, Tag tag, NameId& name) const { into.tag_names[tag] = name; }
    void operator()(Defines what, NameId name) const {
        (what == Defines::counter ? into.vocabulary.counters : into.vocabulary.values).insert(name);
    }
    void operator()(Defines, Limit& limit) const { into.limit = std::move(limit); }
    void operator()(Defines, BlockOfTotals& totals) const { into.final_totals.push_back(std::move(totals)); }
    void operator()(Defines, GapCause& gap) const {
        if (gap.kind > GapKind::left_out) throw Malformed();
        into.own_gaps.push_back(std::move(gap));
    }
    void operator()(Defines, Identity& identity) const {
        const bool placed = raw(identity.rank) >= 0 && raw(identity.rank) < identity.size;
        if (identity.size < 0 || identity.size > most_ranks || (!placed && identity.rank != WorldRank::none))
            throw Malformed();
        if (identity.budget != 0) into.limit = {identity.budget, identity.budget};
        into.identity = std::move(identity);
    }

    size_t most_rows;
    LocalDefinitions& into;
};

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
    for_each_definition(bytes, Adder{most_rows, into});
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
