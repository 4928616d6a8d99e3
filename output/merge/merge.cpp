#include "output/merge/merge.hpp"

namespace commtrail {
namespace {

template <typename Key, typename Id, typename Row>
Id intern(std::map<Key, Id>& index, const std::type_identity_t<Key>& key, Table<Id, Row>& table, const Row& row) {
    const auto [place, is_new] = index.try_emplace(key);
    if (is_new) place->second = table.add(row);
    return place->second;
}

}  // namespace

IdMap Merger::add(const Definitions& local, WorldRank first) {
    IdMap ids;
    for (const std::string& name : local.names) ids.add(intern(names_, name, merged_.names, name));
    for (const Region& region : local.regions) {
        ids.add(intern(regions_, {region.name, region.role}, merged_.regions, region));
    }
    for (const Module& module : local.modules) {
        ids.add(intern(modules_, {module.path, module.build_id}, merged_.modules, module));
    }
    for (Site site : local.sites) {
        site.module = ids(site.module);
        site.caller = ids(site.caller);
        ids.add(intern(sites_, {site.module, site.offset, site.caller}, merged_.sites, site));
    }
    comms_.add(local, first, ids);

    for (const auto& [tag, name] : local.tag_names) merged_.tag_names.try_emplace(tag, ids(name));
    Vocabulary& vocabulary = merged_.vocabulary;
    for (const NameId name : local.vocabulary.counters) vocabulary.counters.insert(ids(name));
    for (const NameId name : local.vocabulary.values) vocabulary.values.insert(ids(name));
    for (const auto& [region, site] : local.vocabulary.calls) vocabulary.calls.emplace(ids(region), ids(site));
    merged_.has_call_paths |= local.has_call_paths;
    return ids;
}

Process mapped(Process process, const IdMap& ids) {
    process.host = ids(process.host);
    process.program = ids(process.program);
    for (NameId& argument : process.arguments) argument = ids(argument);
    return process;
}

}  // namespace commtrail
