// The load balancer's steals, from its annotations.
#pragma once

#include <map>

#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail::analysis {

class Steals {
public:
    struct Haul {
        uint64_t steals = 0;
        uint64_t jobs = 0;
    };

    explicit Steals(const Definitions& definitions) : definitions_(&definitions) {}

    /// A steal that is won gives its victim and its number of jobs, in either order.
    void add(LocationId location, const event::Value& value) {
        const std::string_view name = definitions_->name(value.name);
        if (name != "dlb victim" && name != "dlb stolen") return;
        Told& told = told_[location];
        (name == "dlb victim" ? told.victim : told.jobs) = value.value;
        if (told.victim < 0 || told.jobs < 0) return;
        Haul& haul = hauls[{definitions_->locations[location].rank, static_cast<WorldRank>(told.victim)}];
        ++haul.steals;
        haul.jobs += static_cast<uint64_t>(told.jobs);
        told = {};
    }

    std::map<std::pair<WorldRank, WorldRank>, Haul> hauls;  ///< By thief and victim.

private:
    struct Told {
        int64_t victim = -1;
        int64_t jobs = -1;
    };

    const Definitions* definitions_;
    std::map<LocationId, Told> told_;
};

}  // namespace commtrail::analysis
