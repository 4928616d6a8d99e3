#include "output/mpiuse/rank_rows.hpp"

#include <tuple>

#include "output/base/error.hpp"

namespace commtrail::mpiuse {
namespace {

/// Collects rows of one step, and writes them to that step's part of the scratch file.
struct StepBuffer {
    uint64_t next = 0;
    uint64_t end = 0;
    std::vector<LocatedRow> rows{};

    void write_to(replay::ScratchFile& file) {
        if (!rows.empty()) file.write(next * sizeof(LocatedRow), std::as_bytes(std::span(rows)));
        next += std::exchange(rows, {}).size();
    }
};

}  // namespace

RankRows::RankRows(const Files& files, const Subtypes& subtypes, std::span<const Section> sections)
    : files_(files), subtypes_(subtypes), sections_(sections) {
    std::vector<const Section*> in_file_order;
    for (const Section& section : sections) in_file_order.push_back(&section);
    std::sort(in_file_order.begin(), in_file_order.end(), [](const Section* a, const Section* b) {
        return std::tie(a->file, a->first.line) < std::tie(b->file, b->first.line);
    });
    const auto overlap = [](const Section* a, const Section* b) {
        return a->file == b->file && b->first.line < a->last_line;
    };
    is_regrouped_ = std::adjacent_find(in_file_order.begin(), in_file_order.end(), overlap) != in_file_order.end();
    if (is_regrouped_) regroup(in_file_order);
}

const LocatedRow* RankRows::next() {
    if (is_regrouped_) {
        constexpr uint64_t rows_per_fetch = 512;
        if (!fetched_.empty()) fetched_.pop_back();
        if (fetched_.empty()) {
            fetched_.resize(std::min(rows_per_fetch, rows_left_ - rows_fetched_));
            regrouped_.read(rows_fetched_ * sizeof(LocatedRow), std::as_writable_bytes(std::span(fetched_)));
            std::reverse(fetched_.begin(), fetched_.end());
            rows_fetched_ += fetched_.size();
        }
        return fetched_.empty() ? nullptr : &fetched_.back();
    }
    if (rows_left_ == 0) {
        if (next_section_ == sections_.size()) return nullptr;
        go_to(sections_[next_section_]);
        rows_left_ = sections_[next_section_++].rows;
    }
    --rows_left_;
    if (read().row.step != sections_[next_section_ - 1].step) report_change();
    return &row_;
}

void RankRows::go_to(const Section& section) {
    if (!reader_ || row_.file != section.file) {
        input_ = files_.open(section.file);
        reader_.emplace(*input_, files_.names[section.file]);
        row_.file = section.file;
    }
    reader_->seek(section.first);
}

const LocatedRow& RankRows::read() {
    std::optional<Row> row;
    do {
        row = reader_->next();
        if (!row) report_change();
    } while (row->rank != sections_.front().rank);
    const auto subtype = subtypes_.find(std::exchange(row->subtype, {}));
    if (subtype == subtypes_.end()) report_change();
    return row_ = {*row, subtype->second, row_.file, reader_->position().line};
}

void RankRows::regroup(const std::vector<const Section*>& in_file_order) {
    constexpr uint64_t most_rows_held = 1 << 15;
    std::map<int32_t, StepBuffer> buffers;
    for (const Section& section : sections_) {
        buffers[section.step] = {rows_left_, rows_left_ + section.rows};
        rows_left_ += section.rows;
    }
    std::vector<StepBuffer*> filled;
    uint64_t held = 0;
    for (const Section* section : in_file_order) {
        if (!reader_ || row_.file != section->file) go_to(*section);
        // The steps are mixed, so a row may belong to another section. The counts still add up to the file's rows.
        for (uint64_t count = 0; count < section->rows; ++count) {
            const auto found = buffers.find(read().row.step);
            if (found == buffers.end()) report_change();
            StepBuffer& buffer = found->second;
            if (buffer.next + buffer.rows.size() == buffer.end) report_change();
            if (buffer.rows.empty()) filled.push_back(&buffer);
            buffer.rows.push_back(row_);
            if (++held % most_rows_held != 0 && held != rows_left_) continue;
            for (StepBuffer* each : std::exchange(filled, {})) each->write_to(regrouped_);
        }
    }
}

void RankRows::report_change() const { throw Error("{} changed while it was read", files_.names[row_.file]); }

}  // namespace commtrail::mpiuse
