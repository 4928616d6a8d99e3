// A table of results. Each column is declared once, and the text, the JSON and the page follow from that.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "output/model/definitions.hpp"

namespace commtrail::report {

enum class Unit : uint8_t { text, id, count, bytes, seconds, share, seconds_change, factor };
/// Empty where a value is unknown or does not apply.
using Cell = std::variant<std::monostate, std::string, uint64_t, double, bool>;

struct Column {
    std::string key;
    std::string title;  ///< Empty for a column that only the JSON has.
    Unit unit;
    std::function<Cell(size_t row)> cell;
};

struct Sheet {
    std::string key;
    std::string title;       ///< Empty for one that only the JSON has.
    bool is_record = false;  ///< It has one row, and is an object in JSON.
    size_t rows = 0;
    std::vector<Column> columns{};
    /// The rows to show where there is room for `top`, if those are not the first.
    std::function<std::vector<size_t>(size_t top)> rows_for_text{};

    /// Shows the values of these columns as unknown.
    void blank(std::initializer_list<std::string_view> keys) {
        for (Column& column : columns) {
            if (std::count(keys.begin(), keys.end(), column.key) != 0) column.cell = [](size_t) { return Cell(); };
        }
    }
};

/// A fraction of 1.
struct Share {
    double value = 0;
};
struct Factor {
    double value = 0;
};
struct Seconds {
    double value = 0;
};
struct SecondsChange {
    double value = 0;
};

/// The type of a column's values gives its unit.
template <typename Row>
class SheetOf {
public:
    SheetOf(const Timeline& clock, std::string key, std::string title, std::vector<Row> rows)
        : clock_(clock), sheet_{std::move(key), std::move(title), false, rows.size()} {
        row_at_ = [all = std::make_shared<const std::vector<Row>>(std::move(rows))](size_t row) -> const Row& {
            return (*all)[row];
        };
    }
    /// For rows that are too many to hold.
    SheetOf(const Timeline& clock, std::string key, std::string title, size_t rows,
            std::function<const Row&(size_t)> row_at)
        : clock_(clock), sheet_{std::move(key), std::move(title), false, rows}, row_at_(std::move(row_at)) {}

    static SheetOf record(const Timeline& clock, std::string key, std::string title, Row row) {
        SheetOf sheet(clock, std::move(key), std::move(title), {std::move(row)});
        sheet.sheet_.is_record = true;
        return sheet;
    }

    /// `get` is a function of a row, or a pointer to a member.
    template <typename Get>
    SheetOf& column(const char* key, const char* title, Get get) {
        using Value = std::decay_t<std::invoke_result_t<Get, const Row&>>;
        sheet_.columns.push_back({key, title, unit_of<Value>(), [row_at = row_at_, clock = clock_, get](size_t row) {
                                      return cell_of(clock, std::invoke(get, row_at(row)));
                                  }});
        return *this;
    }

    Sheet done() { return std::move(sheet_); }

private:
    template <typename Value>
    static constexpr Unit unit_of() {
        if (std::is_convertible_v<Value, std::optional<Ticks>> || std::is_same_v<Value, Seconds>) return Unit::seconds;
        if (std::is_same_v<Value, Factor>) return Unit::factor;
        if (std::is_same_v<Value, SecondsChange>) return Unit::seconds_change;
        if (std::is_convertible_v<Value, std::optional<Bytes>>) return Unit::bytes;
        if (std::is_same_v<Value, Share>) return Unit::share;
        if (std::is_same_v<Value, uint64_t> || std::is_same_v<Value, std::optional<uint64_t>>) return Unit::count;
        return std::is_enum_v<Value> ? Unit::id : Unit::text;
    }

    template <typename Value>
    static Cell cell_of(const Timeline& clock, const Value& value) {
        if constexpr (std::is_same_v<Value, Ticks>) {
            return clock.seconds(value);
        } else if constexpr (requires { value.has_value(); }) {
            return value ? cell_of(clock, *value) : Cell();
        } else if constexpr (std::is_enum_v<Value>) {
            return value == Value::none ? Cell() : Cell(static_cast<uint64_t>(raw(value)));
        } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
            return std::string_view(value).empty() ? Cell() : Cell(std::string(value));
        } else if constexpr (requires { value.value; }) {
            return value.value;
        } else {
            return value;
        }
    }

    Timeline clock_;
    Sheet sheet_;
    std::function<const Row&(size_t)> row_at_;
};

}  // namespace commtrail::report
