#include "output/mpi/function_kind.hpp"

#include <unordered_map>

namespace commtrail {

FunctionRow function_named(std::string_view name) {
    static const auto by_name = [] {
        std::unordered_map<std::string_view, FunctionRow> all;
        for (const FunctionRow& row : function_rows) all[row.name] = row;
        return all;
    }();
    const auto found = by_name.find(name);
    return found != by_name.end() ? found->second : FunctionRow{};
}

FunctionKind function_kind(const Definitions& definitions, RegionId region) {
    if (!definitions.regions.contains(region) || !definitions.regions[region].is_mpi()) return FunctionKind::user;
    return function_named(definitions.regions[region].name).kind;
}

FunctionKinds::FunctionKinds(const Definitions& definitions) {
    definitions.regions.for_each([&](RegionId id, const Region&) { kinds_.add(function_kind(definitions, id)); });
}

}  // namespace commtrail
