// The functions, tags and communicators that the user has asked for.
#pragma once

#include <optional>
#include <set>

#include "tools/print/calls.hpp"

namespace commtrail::listing {

/// As the user typed them. An empty list lets all pass.
struct FilterWords {
    std::vector<std::string> functions;  ///< Shell patterns, in any case, with or without `MPI_`.
    std::vector<std::string> tags;       ///< Numbers or names.
    std::vector<std::string> comms;      ///< Names, numbers or UUIDs.
};

class Filter {
public:
    /// Throws if a name is not in the trace, unless `names_may_be_missing`.
    Filter(const Definitions& definitions, const FilterWords& words, bool names_may_be_missing);

    bool accepts(const Line& line) const;

private:
    bool accepts(const Event& event) const;

    const Definitions& definitions_;
    std::optional<std::set<RegionId>> regions_;
    std::optional<std::set<Tag>> tags_;
    std::optional<std::set<CommId>> comms_;
};

}  // namespace commtrail::listing
