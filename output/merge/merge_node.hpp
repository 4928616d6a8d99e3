// One rank's part in merging definitions up a tree and handing the global ids back down.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "output/merge/merge.hpp"

namespace commtrail {

class MergeNode {
public:
    /// Call it for the rank's own definitions first, then for what each child offers.
    void absorb(const Definitions& definitions) { maps_.push_back(merger_->add(definitions)); }
    void absorb(std::string offer);
    /// Ends the way up. The root keeps its definitions; the others give them up in this message for their parent.
    std::string offer();
    Definitions& keep();
    /// On the root, before it answers. See `resolve_sites`.
    void resolve(const std::filesystem::path& kept_binaries);

    /// Takes the parent's `answer`, after which the maps lead to global ids. The root's do from the start.
    void settle(std::string_view answer);
    std::string answer(size_t child);
    IdMap own_ids() { return std::move(maps_.front()); }

private:
    Definitions merged_;
    std::optional<Merger> merger_{merged_};
    std::vector<IdMap> maps_;
};

}  // namespace commtrail
