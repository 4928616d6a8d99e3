// A sequence of records of any length in fixed memory. What does not fit goes to a nameless temporary file.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace commtrail::replay {

/// Made at the first write, in TMPDIR, and gone with the process.
class ScratchFile {
public:
    ScratchFile() = default;
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;
    ~ScratchFile();

    void write(uint64_t offset, std::span<const std::byte> bytes);
    void read(uint64_t offset, std::span<std::byte> bytes) const;

private:
    int descriptor_ = -1;
};

template <typename Record>
class Spool {
    static_assert(std::is_trivially_copyable_v<Record>);

public:
    static constexpr uint64_t page_records = 1024;
    static constexpr uint64_t pages_held = 8;

    uint64_t size() const { return size_; }

    void append(const Record& record) {
        Page& page = hold(size_ / page_records);
        page.records.push_back(record);
        page.changed = true;
        ++size_;
    }

    /// For a pass from front to back: brings the record's page into memory, in place of the oldest. Valid until
    /// another record is visited or changed.
    const Record& visit(uint64_t index) { return hold(index / page_records).records[index % page_records]; }

    /// Calls `edit(record)`. A record that is out of memory displaces those in it only after a run of edits in its
    /// page.
    template <typename Edit>
    void update(uint64_t index, Edit&& edit) {
        const uint64_t number = index / page_records;
        if (pages_[number % pages_held].number == number || is_in_demand(number)) {
            Page& page = hold(number);
            page.changed = true;
            edit(page.records[index % page_records]);
            return;
        }
        Record record;
        file_.read(index * sizeof(Record), std::as_writable_bytes(std::span(&record, 1)));
        edit(record);
        file_.write(index * sizeof(Record), std::as_bytes(std::span(&record, 1)));
    }

    /// Any number of these may read a spool, on different threads, while nobody changes it.
    class Reader {
    public:
        explicit Reader(const Spool& spool) : spool_(spool) {}

        /// Valid until the next call.
        const Record& operator[](uint64_t index) {
            const uint64_t number = index / page_records;
            if (number != number_) {
                const Page& held = spool_.pages_[number % pages_held];
                if (held.number != number) spool_.load(number, own_);
                records_ = held.number == number ? held.records.data() : own_.data();
                number_ = number;
            }
            return records_[index % page_records];
        }

    private:
        const Spool& spool_;
        uint64_t number_ = UINT64_MAX;
        const Record* records_ = nullptr;
        std::vector<Record> own_;
    };

private:
    struct Page {
        uint64_t number = UINT64_MAX;
        bool changed = false;
        std::vector<Record> records;
    };

    bool is_in_demand(uint64_t number) {
        constexpr uint64_t misses_worth_a_page = 16;
        misses_ = std::exchange(missed_, number) == number ? misses_ + 1 : 1;
        return misses_ % misses_worth_a_page == 0;
    }

    Page& hold(uint64_t number) {
        Page& page = pages_[number % pages_held];
        if (page.number == number) return page;
        if (page.changed)
            file_.write(page.number * page_records * sizeof(Record), std::as_bytes(std::span(page.records)));
        load(number, page.records);
        page.number = number;
        page.changed = false;
        return page;
    }

    void load(uint64_t number, std::vector<Record>& records) const {
        const uint64_t first = number * page_records;
        records.resize(std::min(page_records, size_ - first));
        file_.read(first * sizeof(Record), std::as_writable_bytes(std::span(records)));
    }

    std::array<Page, pages_held> pages_;
    uint64_t size_ = 0;
    uint64_t missed_ = UINT64_MAX;  ///< The page of the latest edits in the file.
    uint64_t misses_ = 0;
    ScratchFile file_;
};

}  // namespace commtrail::replay
