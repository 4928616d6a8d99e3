// The options that `report` and `diff` share: which part of a trace to look at, and how to print the results.
#pragma once

#include "output/stream/trace.hpp"
#include "tools/analysis/scope.hpp"
#include "tools/cli/options.hpp"

namespace commtrail::cli {

struct Narrowing : SpanOptions {
    std::optional<int64_t> top;
    bool json = false;

    /// The command's `own` options, and then these.
    std::vector<Option> options(std::vector<Option> own);
    /// Throws if the options make no sense for this trace.
    analysis::Scope scope(const Trace& trace) const;
    /// For a table in the text.
    size_t most_rows(size_t usually) const;
};

}  // namespace commtrail::cli
