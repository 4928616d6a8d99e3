// The options that several commands have.
#pragma once

#include "output/folder/settings.hpp"
#include "tools/cli/command.hpp"

namespace commtrail::cli {

inline Option trace_argument(std::string& path) {
    return {"trace", "TRACE", "A trace folder or an OTF2 anchor file", &path, true};
}

inline Option ranks_option(std::vector<std::string>& lists) {
    return {"--ranks,--rank", "LIST", "Only these ranks, such as 0-3,7", &lists};
}

inline Option from_option(std::optional<double>& seconds) {
    return {"--from", "SECONDS", "Only calls that end at this time or later", &seconds};
}

inline Option to_option(std::optional<double>& seconds) {
    return {"--to", "SECONDS", "Only calls that begin at this time or earlier", &seconds};
}

class Reserve {
public:
    Option option() { return {"--reserve", "SIZE", "Leave this much of the file system free", &text_}; }
    /// Empty for the default.
    std::optional<uint64_t> bytes() const { return text_.empty() ? std::nullopt : std::optional(parse_size(text_)); }

private:
    std::string text_;
};

}  // namespace commtrail::cli
