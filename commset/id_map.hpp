// Maps the ids of one set of definitions to those of a merged set.
#pragma once

#include <tuple>

#include "commset/table.hpp"

namespace commtrail {

class IdMap {
public:
    template <typename Id>
    using Of = Table<Id, Id>;

    /// Returns `Id::none` for `Id::none`, and for an id that is not in the map.
    template <typename Id>
    Id operator()(Id id) const {
        const Of<Id>& table = std::get<Of<Id>>(tables);
        return table.contains(id) ? table[id] : Id::none;
    }
    /// Sets what the next id of this kind maps to.
    template <typename Id>
    void add(Id merged) {
        std::get<Of<Id>>(tables).add(merged);
    }
    /// Makes this map lead to the ids of a later merge, by applying `later` to each of its results.
    void then(const IdMap& later) {
        const auto follow = [&](auto& table) {
            for (auto& id : table) id = later(id);
        };
        std::apply([&](auto&... table) { (follow(table), ...); }, tables);
    }

    std::tuple<Of<NameId>, Of<RegionId>, Of<ModuleId>, Of<SiteId>, Of<GroupId>, Of<CommId>, Of<WindowId>, Of<FileId>>
        tables;
};

}  // namespace commtrail
