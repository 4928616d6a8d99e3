// Prints a trace, a line for each call.
#pragma once

#include <chrono>
#include <functional>

#include "output/base/output.hpp"
#include "tools/print/filter.hpp"
#include "tools/print/labeller.hpp"
#include "tools/text/span.hpp"

namespace commtrail::listing {

struct ListingRequest {
    Span span{};
    FilterWords filter{};
    Style style = Style::text;
    bool shows_paths = false;              ///< In text, each call has all its callers.
    std::filesystem::path folder{};        ///< For a file per rank. Empty for one listing.
    bool follow = false;                   ///< Go on until the job has ended.
    std::chrono::milliseconds pause{200};  ///< The least between two looks at a running job.
};

using OpenTrace = std::function<std::unique_ptr<Trace>(const ReadOptions&)>;

/// Returns the trace as it was last opened.
std::unique_ptr<Trace> list_calls(const OpenTrace& open, const ListingRequest& request, Output& out);

}  // namespace commtrail::listing
