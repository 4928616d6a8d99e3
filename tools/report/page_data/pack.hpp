// How data gets into the page: a JSON object and columns of whole numbers, compressed together. See page/pack.js.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "output/base/codec.hpp"
#include "tools/text/json_text.hpp"

namespace commtrail::page {

/// Small numbers take little room, so most columns hold differences from what the page can predict.
class Column {
public:
    void add(int64_t number) {
        journal::encode(bytes_, number);
        ++count_;
    }
    void add_count(size_t count) { add(static_cast<int64_t>(count)); }
    void add_difference(Ticks time, Ticks predicted) { add(static_cast<int64_t>(time.value - predicted.value)); }
    /// Adds the difference from the number that came before.
    void add_next(int64_t number) { add(number - std::exchange(last_, number)); }

private:
    friend class Pack;

    std::string bytes_;
    size_t count_ = 0;
    int64_t last_ = 0;
};

class Pack {
public:
    Column& column(const std::string& name) { return columns_[name]; }
    /// Base64 of the deflated JSON, a zero byte, and the columns.
    std::string text();

    Json json = Json::object();

private:
    std::map<std::string, Column> columns_;
};

/// So that no name can fill the page.
std::string shortened(std::string_view text, size_t longest = 400);

}  // namespace commtrail::page
