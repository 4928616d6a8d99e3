// Stores the blocks of a collective as changes to those of the call before it. Journals and archives share this.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "output/model/events.hpp"

namespace commtrail {

/// Stands for `count` runs of blocks, from number `first` on, of the list that the reader has kept as `list`.
struct BlockRepeat {
    uint8_t list = 0;
    /// Not 0 in the record that starts a list of so many runs. The reader keeps it in place of the earlier one.
    uint32_t length = 0;
    uint32_t first = 0;
    uint32_t count = 0;
};

inline constexpr size_t kept_block_lists = 8;

class BlockListWriter {
public:
    /// Calls `put` with BlockSizes and BlockRepeat records. Lists with one `key` are likely to be alike. A list is
    /// repeated only within its `epoch`, so that a reader can start at any epoch.
    void write(std::span<const event::BlockSizes> runs, uint32_t key, uint32_t epoch, auto&& put) {
        const auto put_all = [&] {
            for (const event::BlockSizes& run : runs) put(run);
        };
        if (runs.size() < 3) return put_all();
        const BlockRepeat start{static_cast<uint8_t>(key % kept_block_lists), static_cast<uint32_t>(runs.size())};
        List& list = lists_[start.list];
        size_t unchanged = 0;
        compare(list.runs, runs, [&](size_t /*place*/, size_t earlier) { unchanged += earlier != changed ? 1 : 0; });
        // A reader spends memory only on lists that have been seen to repeat.
        const bool repeats = 2 * unchanged > runs.size();
        if (repeats && list.is_kept && list.epoch == epoch) {
            put_changes(list.runs, runs, start, put);
        } else {
            if (repeats) put(start);
            put_all();
        }
        list.runs.assign(runs.begin(), runs.end());
        list.epoch = epoch;
        list.is_kept = repeats;
    }

private:
    static constexpr size_t changed = SIZE_MAX;

    struct List {
        std::vector<event::BlockSizes> runs;
        uint32_t epoch = 0;
        bool is_kept = false;
    };

    /// Calls `visit(place, earlier)` for each run, with the place of an equal run in `before`, or with `changed`.
    static void compare(std::span<const event::BlockSizes> before, std::span<const event::BlockSizes> runs,
                        auto&& visit) {
        const auto order = [](const event::BlockSizes& run) { return std::pair(run.direction, run.first); };
        size_t earlier = 0;
        for (size_t place = 0; place < runs.size(); ++place) {
            const event::BlockSizes& run = runs[place];
            while (earlier < before.size() && order(before[earlier]) < order(run)) ++earlier;
            const bool is_there = earlier < before.size() && order(before[earlier]) == order(run);
            const bool is_equal = is_there && before[earlier].ranks == run.ranks && before[earlier].bytes == run.bytes;
            visit(place, is_equal ? earlier : changed);
            earlier += is_there ? 1 : 0;
        }
    }

    static void put_changes(std::span<const event::BlockSizes> before, std::span<const event::BlockSizes> runs,
                            BlockRepeat open, auto& put) {
        const auto close = [&] {
            if (open.length != 0 || open.count != 0) put(open);
            open = {open.list};
        };
        compare(before, runs, [&](size_t place, size_t earlier) {
            if (earlier == changed || (open.count != 0 && earlier != open.first + open.count)) close();
            if (earlier == changed) return put(runs[place]);
            if (open.count++ == 0) open.first = static_cast<uint32_t>(earlier);
        });
        close();
    }

    std::array<List, kept_block_lists> lists_;
};

class BlockListReader {
public:
    /// Takes each BlockSizes record.
    void add(const event::BlockSizes& run) {
        if (left_ == 0) return;
        --left_;
        lists_[open_].push_back(run);
    }

    /// The runs that the record stands for. They are valid until the next one. Empty if their list was not read.
    std::span<const event::BlockSizes> expand(const BlockRepeat& repeat) {
        if (repeat.length != 0) {
            lists_.resize(kept_block_lists);
            open_ = repeat.list % kept_block_lists;
            before_.swap(lists_[open_]);
            lists_[open_].clear();
            left_ = repeat.length;
        }
        if (repeat.count > left_ || uint64_t{repeat.first} + repeat.count > before_.size()) return {};
        const auto runs = std::span(before_).subspan(repeat.first, repeat.count);
        for (const event::BlockSizes& run : runs) add(run);
        return runs;
    }

private:
    std::vector<std::vector<event::BlockSizes>> lists_;
    std::vector<event::BlockSizes> before_;
    size_t open_ = 0;
    uint32_t left_ = 0;
};

}  // namespace commtrail
