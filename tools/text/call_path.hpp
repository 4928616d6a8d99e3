// How `print`, `export`, `check` and `status` show a call path.
#pragma once

#include <span>

#include "output/model/definitions.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail {

struct PathFrame {
    std::string function{};  ///< The short name, or empty where it is unknown.
    std::string place{};     ///< As `place_label` gives it.

    /// Equal for the frames of one function. Code without names counts as one function for each library.
    std::string_view function_key() const;
    bool operator==(const PathFrame&) const = default;
};

/// The innermost frame first.
using CallPath = std::vector<PathFrame>;

CallPath call_path(const Definitions& definitions, SiteId site);

/// `halo (a.c:8) <- step (a.c:20) <- main (a.c:31)`, with every frame.
std::string path_line(std::span<const PathFrame> path);
/// Indented lines that start with `opening`. They count the frames of a recursion, and omit the middle of a long path.
std::string path_paragraph(std::string_view opening, std::span<const PathFrame> path);

/// `{"function":"halo","site":"a.c:8"}`
void to_json(Json& json, const PathFrame& frame);
void from_json(const Json& json, PathFrame& frame);

}  // namespace commtrail
