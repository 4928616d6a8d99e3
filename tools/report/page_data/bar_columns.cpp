#include "tools/report/page_data/bar_columns.hpp"

#include <algorithm>

namespace commtrail::page {

BarColumns::BarColumns(const Definitions& definitions, const analysis::TimelineRecorder& timeline, const Bars& bars,
                       Pack& pack, Names& names)
    : definitions_(definitions),
      timeline_(timeline),
      bars_(bars),
      pack_(pack),
      names_(names),
      calls_(timeline.lanes.size()) {
    Lanes regions(timeline.lanes.size());
    for (const Bar& bar : bars.bars.items())
        (bar.kind == BarKind::region ? regions : calls_)[timeline.lane_of(bar.location)].push_back(&bar);
    for (std::vector<const Bar*>& lane : regions) {
        std::stable_sort(lane.begin(), lane.end(), [](const Bar* a, const Bar* b) {
            return std::tie(a->begin, a->depth) < std::tie(b->begin, b->depth);
        });
    }
    write("calls", calls_);
    write("regions", regions);
    Column& depths = pack.column("regions.depth");
    for (const std::vector<const Bar*>& lane : regions) {
        for (const Bar* region : lane) depths.add(region->depth);
    }
}

uint32_t BarColumns::label_of(const Bar& bar) {
    const uint32_t kind = 2 * raw(bar.kind) + bar.unfinished;
    const auto [by_ids, is_unknown] = labels_by_ids_.try_emplace({WordPair::word(bar.region, bar.site), kind});
    if (!is_unknown) return by_ids->second;
    const uint32_t name = names_.of(bar.region == RegionId::none ? "Event" : definitions_.regions[bar.region].name);
    const int32_t path = names_.path(bar.site);
    const auto [label, is_new] =
        labels_.try_emplace({WordPair::word(name, path), kind}, static_cast<uint32_t>(labels_.size()));
    if (is_new) {
        pack_.column("labels.name").add_next(name);
        pack_.column("labels.path").add_next(path);
        pack_.column("labels.kind").add(kind);
    }
    return by_ids.value() = label->second;
}

void BarColumns::write(const std::string& table, const Lanes& lanes) {
    const auto column = [&](const char* name) -> Column& { return pack_.column(table + '.' + name); };
    Column& counts = column("count");
    Column& gaps = column("gap");
    Column& lengths = column("length");
    Column& labels = column("label");
    Column& polls = column("polls");
    Column& facts = column("facts");
    Column& shapes = column("shape");
    Column& numbers = column("numbers");
    shapes_.clear();
    shape_texts_ = Json::array();
    for (const std::vector<const Bar*>& lane : lanes) {
        counts.add_count(lane.size());
        Ticks last_end = definitions_.timeline.begin;
        for (const Bar* bar : lane) {
            gaps.add_difference(bar->begin, std::exchange(last_end, bar->end));
            lengths.add_difference(bar->end, bar->begin);
            labels.add(label_of(*bar));
            journal::Cursor cursor(bar->facts);
            for (int i = 0; bar->kind == BarKind::polls && i < 2; ++i) polls.add_count(cursor.varint());
            facts.add_count(write_facts(cursor, shapes, numbers));
        }
    }
    pack_.json[table + "Shapes"] = std::move(shape_texts_);
}

/// Each number is stored as its difference from the last time that its shape came. Returns the count of facts.
size_t BarColumns::write_facts(journal::Cursor facts, Column& shapes, Column& numbers) {
    size_t count = 0;
    for (; !facts.at_end(); ++count) {
        const auto id = facts.take<uint32_t>();
        const auto [known, is_new] = shapes_.try_emplace(id);
        WrittenShape& shape = known.value();
        if (is_new) {
            shape = {static_cast<uint32_t>(shape_texts_.size()), std::vector<int64_t>(bars_.shapes[id].numbers)};
            shape_texts_.push_back(bars_.shapes[id].text);
        }
        shapes.add(shape.number);
        for (int64_t& last : shape.last) {
            const auto number = facts.take<int64_t>();
            numbers.add(number - std::exchange(last, number));
        }
    }
    return count;
}

BarColumns::Place BarColumns::call_before(LocationId location, Ticks time) const {
    const size_t lane = timeline_.lane_of(location);
    const std::vector<const Bar*>& calls = calls_[lane];
    auto call = std::ranges::upper_bound(calls, time, {}, &Bar::begin);
    if (call == calls.begin()) return {lane};
    --call;
    // A coarse clock gives several calls one time. A wait or a message belongs to one in which something happens.
    while ((*call)->facts.empty() && call != calls.begin() && call[-1]->begin == time) --call;
    return {lane, call - calls.begin(), *call, call == calls.begin() ? (*call)->begin : call[-1]->end};
}

}  // namespace commtrail::page
