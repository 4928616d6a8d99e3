// The findings that the user does not want to see.
#pragma once

#include <bitset>
#include <span>

#include "tools/check/findings.hpp"

namespace commtrail::checking {

class Suppressions {
public:
    Suppressions() = default;
    /// Each rule is `KIND` or `KIND:PATTERN`, with shell patterns. Throws for a kind that matches none.
    explicit Suppressions(std::span<const std::string> rules);

    /// A pattern may match the MPI function, or any function, source file or library on the call path.
    bool covers(const Definitions& definitions, const Finding& finding) const;

private:
    struct Rule {
        std::bitset<fault_names.size()> faults;
        std::string pattern;  ///< Empty for all.
    };
    std::vector<Rule> rules_;
};

}  // namespace commtrail::checking
