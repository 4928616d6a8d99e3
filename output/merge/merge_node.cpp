#include "output/merge/merge_node.hpp"

#include <utility>

#include "output/journal/local_definitions.hpp"
#include "output/merge/symbols.hpp"

namespace commtrail {

void MergeNode::absorb(std::string offer) {
    const auto definitions = journal::Cursor(offer).take<Definitions>();
    std::string().swap(offer);
    absorb(definitions);
}

Definitions& MergeNode::keep() {
    merger_.reset();
    return merged_;
}

void MergeNode::resolve(const std::filesystem::path& kept_binaries) {
    const RenumberedSites sites = resolve_sites(keep(), kept_binaries);
    for (IdMap& map : maps_) sites.renumber(map);
}

std::string MergeNode::offer() { return journal::encoded(std::exchange(keep(), {})); }

void MergeNode::settle(std::string_view answer) {
    const auto global = journal::Cursor(answer).take<IdMap>();
    for (IdMap& map : maps_) map.then(global);
}

std::string MergeNode::answer(size_t child) { return journal::encoded(std::exchange(maps_[child + 1], {})); }

}  // namespace commtrail
