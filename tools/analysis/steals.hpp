// The load balancer's steals, from its annotations.
#pragma once

#include <map>

#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail::analysis {

class Steals {
public:
    struct Totals {
        uint64_t steals = 0;
        uint64_t jobs = 0;
    };

    explicit Steals(const Definitions& definitions) : definitions_(&definitions) {}

    /// A steal that is won gives its victim and its number of jobs, in either order.
    void add(LocationId location, const event::Value& value) {
        const std::string_view name = definitions_->name(value.name);
        if (name != "dlb victim" && name != "dlb stolen") return;
        Pending& pending = pending_[location];
        (name == "dlb victim" ? pending.victim : pending.jobs) = value.value;
        if (pending.victim < 0 || pending.jobs < 0) return;
        Totals& totals = by_pair[{definitions_->locations[location].rank, static_cast<WorldRank>(pending.victim)}];
        ++totals.steals;
        totals.jobs += static_cast<uint64_t>(pending.jobs);
        pending = {};
    }

    std::map<std::pair<WorldRank, WorldRank>, Totals> by_pair;  ///< By thief and victim.

private:
    struct Pending {
        int64_t victim = -1;
        int64_t jobs = -1;
    };

    const Definitions* definitions_;
    std::map<LocationId, Pending> pending_;
};

}  // namespace commtrail::analysis
