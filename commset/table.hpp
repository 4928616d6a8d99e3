// A vector that is indexed by one kind of id.
#pragma once

#include <utility>
#include <vector>

#include "commset/ids.hpp"

namespace commtrail {

template <typename Id, typename Row>
class Table {
public:
    Id add(Row row) {
        rows_.push_back(std::move(row));
        return static_cast<Id>(rows_.size() - 1);
    }
    /// The row of `id`. The table grows to hold it.
    Row& grow_to(Id id) {
        if (!contains(id)) rows_.resize(index(id) + 1);
        return (*this)[id];
    }
    bool contains(Id id) const { return index(id) < rows_.size(); }
    Row& operator[](Id id) { return rows_[index(id)]; }
    const Row& operator[](Id id) const { return rows_[index(id)]; }
    size_t size() const { return rows_.size(); }
    bool empty() const { return rows_.empty(); }
    void reserve(size_t rows) { rows_.reserve(rows); }
    void resize(size_t rows) { rows_.resize(rows); }
    auto begin() { return rows_.begin(); }
    auto end() { return rows_.end(); }
    auto begin() const { return rows_.begin(); }
    auto end() const { return rows_.end(); }

    /// Calls `visit(id, row)` for each row, in the order of ids.
    template <typename Visit>
    void for_each(Visit&& visit) const {
        for (size_t i = 0; i < rows_.size(); ++i) visit(static_cast<Id>(i), rows_[i]);
    }

private:
    static size_t index(Id id) { return static_cast<size_t>(raw(id)); }

    std::vector<Row> rows_;
};

}  // namespace commtrail
