// Reads the file of `--tag-names`.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "commset/ids.hpp"

namespace commtrail {

/// Each line has a tag and its name, in either order, separated by blanks or one of `, ; = :`. Blank lines, `#`
/// comments and titles above the first tag are skipped. Anything else is an Error that names the line and the cause.
std::map<Tag, std::string> parse_tag_names(std::string_view text, const std::string& file_name);
std::map<Tag, std::string> read_tag_names(const std::filesystem::path& path);

}  // namespace commtrail
