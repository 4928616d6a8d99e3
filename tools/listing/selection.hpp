// The part of a trace that the user has asked for.
#pragma once

#include <optional>
#include <set>

#include "tools/listing/calls.hpp"

namespace commtrail::listing {

/// Ranks and times.
class Span {
public:
    Span() = default;
    /// Each of `ranks` reads like `0-3,7`; none means all. Times are seconds since the trace began.
    Span(const std::vector<std::string>& ranks, std::optional<double> from, std::optional<double> to);

    /// In order. Throws if a rank is not in the trace, unless it may yet appear.
    std::vector<LocationId> locations(const Trace& trace) const;
    /// Times are nanoseconds since the trace began.
    bool touches(uint64_t begin, uint64_t end) const { return end >= from_ && begin <= to_; }
    bool is_before(uint64_t time) const { return to_ < time; }

private:
    std::vector<std::pair<int32_t, int32_t>> ranks_;
    uint64_t from_ = 0;
    uint64_t to_ = UINT64_MAX;
};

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
