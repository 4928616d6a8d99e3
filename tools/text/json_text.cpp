#include "tools/text/json_text.hpp"

#include <nlohmann/json.hpp>

namespace commtrail {

std::string json_text(const Json& value, int indent) {
    return value.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string json_string(std::string_view text) { return json_text(Json(text)); }

}  // namespace commtrail
