// Writes calls and regions as columns, a lane after the other. See page/bars.js and page/facts.js.
#pragma once

#include "tools/report/page_data/bars.hpp"
#include "tools/report/page_data/names.hpp"

namespace commtrail::page {

class BarColumns {
public:
    /// A call as the page finds it: by its lane, and its place there.
    struct Place {
        size_t lane = 0;
        int64_t index = -1;
        const Bar* bar = nullptr;
        Ticks idle_since{};  ///< When the call before it ended.
    };

    /// Writes all of them.
    BarColumns(const Definitions& definitions, const analysis::TimelineRecorder& timeline, const Bars& bars, Pack& pack,
               Names& names);

    /// The last call that begins at `time` or before. It has no `bar` if there is none.
    Place call_before(LocationId location, Ticks time) const;
    /// Bars with one name, path and kind share a label.
    uint32_t label_of(const Bar& bar);

private:
    using Lanes = std::vector<std::vector<const Bar*>>;
    struct WrittenShape {
        uint32_t number = 0;
        std::vector<int64_t> last;
    };

    void write(const std::string& table, const Lanes& lanes);
    size_t write_facts(journal::Cursor facts, Column& shapes, Column& numbers);

    const Definitions& definitions_;
    const analysis::TimelineRecorder& timeline_;
    const Bars& bars_;
    Pack& pack_;
    Names& names_;
    Lanes calls_;
    WordPairMap<uint32_t> labels_by_ids_;
    WordPairMap<uint32_t> labels_;
    tsl::robin_map<uint32_t, WrittenShape> shapes_;  ///< Of the table that is being written.
    Json shape_texts_;
};

}  // namespace commtrail::page
