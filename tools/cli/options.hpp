// The options that several commands have.
#pragma once

#include "output/folder/settings.hpp"
#include "tools/cli/command.hpp"
#include "tools/text/span.hpp"

namespace commtrail::cli {

inline Option trace_argument(std::string& path) {
    return {"trace", "TRACE", "A trace folder or an OTF2 anchor file", &path, true};
}

/// The options that choose a part of a trace.
struct SpanOptions {
    std::vector<std::string> ranks;
    std::optional<double> from;
    std::optional<double> to;

    Option ranks_option() { return {"--ranks,--rank", "LIST", "Only these ranks, such as 0-3,7", &ranks}; }
    Option from_option() { return {"--from", "SECONDS", "Only calls that end at this time or later", &from}; }
    Option to_option() { return {"--to", "SECONDS", "Only calls that begin at this time or earlier", &to}; }
    listing::Span span() const { return {ranks, from, to}; }
};

class Reserve {
public:
    Option option() { return {"--reserve", "SIZE", "Leave this much of the file system free", &text_}; }
    /// Empty for the default.
    std::optional<uint64_t> bytes() const { return text_.empty() ? std::nullopt : std::optional(parse_size(text_)); }

private:
    std::string text_;
};

}  // namespace commtrail::cli
