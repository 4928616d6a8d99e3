// How every command writes JSON. Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace commtrail {

using Json = nlohmann::ordered_json;

/// On one line, unless `indent` is given.
std::string json_text(const Json& value, int indent = -1);
/// With its quotes. This is for output that is too large to hold as a Json.
std::string json_string(std::string_view text);

}  // namespace commtrail
