#include "tools/report/page_data/pack.hpp"

#include <resolv.h>
#include <zlib.h>

#include "output/base/error.hpp"

namespace commtrail::page {

std::string Pack::text() {
    std::string numbers;
    json["columns"] = Json::object();
    for (auto& [name, column] : columns_) {
        json["columns"][name] = {numbers.size(), column.count_};
        numbers += column.bytes_;
    }
    const std::string plain = json_text(json) + '\0' + numbers;

    constexpr int level = 5;  // Higher levels take twice the time, and save 1%.
    uLongf size = compressBound(plain.size());
    std::vector<Bytef> deflated(size);
    if (compress2(deflated.data(), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size(), level) != Z_OK)
        throw Error("there is not enough memory to compress the page");
    std::string text((size + 2) / 3 * 4 + 1, '\0');
    b64_ntop(deflated.data(), size, text.data(), text.size());
    text.pop_back();
    return text;
}

std::string shortened(std::string_view text, size_t longest) {
    return text.size() > longest ? std::string(text.substr(0, longest)) + "..." : std::string(text);
}

}  // namespace commtrail::page
