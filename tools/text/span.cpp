#include "tools/text/span.hpp"

#include <algorithm>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/base/whole_number.hpp"

namespace commtrail::listing {

static uint64_t nanoseconds(double seconds, std::string_view option) {
    if (!(seconds >= 0)) throw Error("{} takes seconds since the trace began, not {}", option, seconds);
    return static_cast<uint64_t>(std::min(seconds * 1e9, 1e19));
}

std::optional<int32_t> rank_or_tag(std::string_view text) {
    return text.starts_with('-') ? std::nullopt : whole_number<int32_t>(text);
}

std::vector<std::string> split_at_commas(const std::string& list) {
    std::vector<std::string> words(1);
    for (const char character : list) character == ',' ? words.push_back({}) : words.back().push_back(character);
    return words;
}

Span::Span(const std::vector<std::string>& ranks, std::optional<double> from, std::optional<double> to) {
    for (const std::string& list : ranks) {
        for (const std::string& range : split_at_commas(list)) {
            const auto first = rank_or_tag(range.substr(0, range.find('-')));
            const auto last = rank_or_tag(range.substr(range.find('-') + 1));
            if (!first || !last || *last < *first) throw Error("'{}' is not a list of ranks such as 0-3,7", list);
            ranks_.emplace_back(*first, *last);
        }
    }
    if (from) from_ = nanoseconds(*from, "--from");
    if (to) to_ = nanoseconds(*to, "--to");
    if (to_ < from_) throw Error("--to is before --from");
}

std::vector<LocationId> Span::locations(const Trace& trace) const {
    const Definitions& definitions = trace.definitions();
    for (const auto& [first, last] : ranks_) {
        if (definitions.processes.contains(WorldRank{last}) || trace.is_live()) continue;
        throw Error("the trace has no rank {}: it has {}", last, count_label(definitions.processes.size(), "rank"));
    }
    std::vector<LocationId> chosen;
    definitions.locations.for_each([&](LocationId id, const Location& location) {
        const auto holds = [rank = raw(location.rank)](auto range) {
            return range.first <= rank && rank <= range.second;
        };
        if (ranks_.empty() || std::any_of(ranks_.begin(), ranks_.end(), holds)) chosen.push_back(id);
    });
    return chosen;
}

}  // namespace commtrail::listing
