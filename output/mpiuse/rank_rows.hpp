// The rows of one rank, step by step, in whatever order the files have them. No line is read more than once.
#pragma once

#include <span>

#include "output/base/spool.hpp"
#include "output/mpiuse/index.hpp"

namespace commtrail::mpiuse {

using Subtypes = std::map<std::string_view, CommId>;

struct LocatedRow {
    Row row;  ///< Without its `subtype`.
    CommId comm{};
    uint32_t file = 0;
    uint64_t line = 0;
};

class RankRows {
public:
    /// `sections` are all those of the rank, in the order of their steps.
    RankRows(const Files& files, const Subtypes& subtypes, std::span<const Section> sections);

    /// Null at the end. Valid until the next call.
    const LocatedRow* next();

private:
    void go_to(const Section& section);
    /// The rank's next row in the open file.
    const LocatedRow& read();
    /// For steps whose rows are mixed, as in a log that was sorted by time.
    void regroup(const std::vector<const Section*>& in_file_order);
    [[noreturn]] void report_change() const;

    const Files& files_;
    const Subtypes& subtypes_;
    std::span<const Section> sections_;
    size_t next_section_ = 0;
    uint64_t rows_left_ = 0;

    std::unique_ptr<std::istream> input_;
    std::optional<RowReader> reader_;
    LocatedRow row_;

    bool is_regrouped_ = false;
    replay::ScratchFile regrouped_;
    uint64_t rows_fetched_ = 0;
    std::vector<LocatedRow> fetched_;  ///< The next row is the last.
};

}  // namespace commtrail::mpiuse
