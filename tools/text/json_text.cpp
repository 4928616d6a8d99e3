#include "tools/text/json_text.hpp"

#include <nlohmann/json.hpp>

namespace commtrail {

std::string json_string(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace commtrail
