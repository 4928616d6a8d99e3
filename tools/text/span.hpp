// The ranks and the time that the user has asked for.
#pragma once

#include <optional>

#include "output/stream/trace.hpp"

namespace commtrail::listing {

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

/// Empty unless all of `text` is a number from 0 up.
std::optional<int32_t> rank_or_tag(std::string_view text);
std::vector<std::string> split_at_commas(const std::string& list);

}  // namespace commtrail::listing
