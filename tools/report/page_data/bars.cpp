#include "tools/report/page_data/bars.hpp"

namespace commtrail::page {

using analysis::OriginKind;
using analysis::TimelineRecorder;
using listing::Line;

Bars::Bars(Trace& trace, TimelineRecorder& timeline, size_t most)
    : bars(timeline.windows, most),
      steals(timeline.windows, most),
      counters(timeline, trace.definitions().timeline.begin, "number"),
      definitions_(trace.definitions()),
      timeline_(timeline),
      words_(definitions_, listing::Style::json),
      found_steals_(definitions_) {
    thin();
    std::vector<bool> is_read(timeline.lanes.size());
    for (const auto& [key, unused] : named_) is_read[key.first] = true;
    std::vector<LocationId> locations;
    definitions_.locations.for_each([&](LocationId location, const Location&) {
        open_regions_.grow_to(location);
        if (timeline.shows(location) || is_read[raw(location)]) locations.push_back(location);
    });
    listing::for_each_line(trace, std::move(locations), [&](const Line& line) {
        take(line);
        return true;
    });
    for (std::vector<Bar>& open : open_regions_) {
        for (Bar& region : open) {
            std::tie(region.end, region.unfinished) = std::pair(definitions_.timeline.end, true);
            if (wants(region)) keep(std::move(region));
        }
    }
    thin();
}

void Bars::take(const Line& line) {
    std::vector<Bar>& open = open_regions_[line.location];
    Bar bar{line.time, line.time, line.location, line.call.region, line.call.site};
    if (line.kind == Line::Kind::event) return take_event(line);
    if (line.kind == Line::Kind::totals) {
        if (!line.dropped && is_in_scope(bar)) short_calls += line.counted;
        return;
    }
    if (line.kind == Line::Kind::enter) {
        bar.kind = BarKind::region;
        bar.depth = static_cast<uint16_t>(std::min<size_t>(open.size(), UINT16_MAX));
        return open.push_back(std::move(bar));
    }
    if (line.kind == Line::Kind::call) {
        bar.end = line.end;
        calls_in_scope += is_in_scope(bar);
        if (line.call.polls > 0) {
            bar.kind = BarKind::polls;
            bar.facts = journal::encoded(line.call.polls, line.call.busy);
        }
    } else if (!open.empty()) {
        bar = std::move(open.back());
        bar.end = line.time;
        open.pop_back();
    } else {
        return;
    }
    bar.unfinished = line.unfinished;
    if (!wants(bar)) return;
    add_facts(bar, line.events);
    keep(std::move(bar));
}

/// One that lies outside all calls.
void Bars::take_event(const Line& line) {
    Bar bar{.begin = line.time, .end = line.time, .location = line.location, .kind = BarKind::event};
    const Event::Body& body = line.events.front().body;
    if (std::holds_alternative<event::PeerTotals>(body)) return;
    if (const auto* counter = std::get_if<event::Counter>(&body))
        return counters.add(definitions_.name(counter->name), line.location, line.time, counter->value);
    if (const auto* value = std::get_if<event::Value>(&body)) {
        found_steals_.add(line.location, *value);
        for (const auto& [who, totals] : std::exchange(found_steals_.by_pair, {})) {
            if (is_in_scope(bar)) steals.offer({line.time, line.time, line.location, who.second, totals.jobs});
        }
        if (std::vector<Bar>& open = open_regions_[line.location]; !open.empty())
            return add_facts(open.back(), line.events);
    }
    if (!wants(bar)) return;
    add_facts(bar, line.events);
    if (!bar.facts.empty()) keep(std::move(bar));
}

bool Bars::is_in_scope(const Bar& bar) const {
    return timeline_.shows(bar.location) && timeline_.shown.touches(bar.begin, bar.end);
}

bool Bars::is_named(const Bar& bar) const {
    return bar.kind != BarKind::region && (named_.contains({raw(bar.location), bar.begin.value}) ||
                                           named_.contains({raw(bar.location), bar.end.value}));
}

bool Bars::wants(const Bar& bar) const { return (is_in_scope(bar) && bars.wants(bar)) || is_named(bar); }

void Bars::add_facts(Bar& bar, std::span<const Event> events) {
    constexpr size_t most_bytes = 1 << 16;
    const WorldRank rank = definitions_.locations[bar.location].rank;
    for (const Event& event : events) {
        if (bar.facts.size() >= most_bytes) return;
        if (!listing::find_shape(shape_, words_, rank, event)) continue;
        add_fact(bar, shape_);
        if (bar.facts.size() >= most_bytes) add_fact(bar, {R"([{"type":"any_more_are_left_out"}])"});
    }
}

void Bars::add_fact(Bar& bar, const listing::Shape& shape) {
    const auto [known, is_new] = shape_numbers_.try_emplace(shape.text, static_cast<uint32_t>(shapes.size()));
    if (is_new) shapes.push_back({shape.text, shape.numbers.size()});
    journal::encode(bar.facts, known->second);
    for (const int64_t number : shape.numbers) journal::encode(bar.facts, number);
}

void Bars::keep(Bar bar) {
    bars.add(std::move(bar));
    if (bars.is_full()) thin();
}

void Bars::thin() {
    bars.narrow_windows();
    timeline_.waits.thin();
    timeline_.messages.thin();
    steals.thin();

    named_.clear();
    const auto name = [&](LocationId location, Ticks time) {
        if (!timeline_.shows(location) || !timeline_.shown.contains(time) || !timeline_.windows.hold(time, time))
            named_[{raw(location), time.value}] = true;
    };
    for (const TimelineRecorder::Arrow& arrow : timeline_.messages.items()) {
        for (const auto& call : {arrow.send, arrow.receive}) name(call.location, call.enter);
    }
    for (const TimelineRecorder::Wait& wait : timeline_.waits.items()) {
        for (const auto& call : {wait.call, wait.partner}) name(call.location, call.enter);
        if (wait.origin_kind != OriginKind::unknown) name(wait.origin.location, wait.origin.end);
    }
    // A job that has not finished is read from its last calls.
    for (size_t lane = 0; lane < timeline_.lanes_shown; ++lane) {
        const Ticks time = timeline_.last_returns[lane];
        if (time >= timeline_.shown.from) name(timeline_.lanes[lane], time);
    }
    bars.drop_unwanted([&](const Bar& bar) { return is_named(bar); });
}

void Bars::shrink(double share) {
    bars.limit_to_present();
    bars.scale_limit(share);
    steals.scale_limit(share);
    timeline_.waits.scale_limit(share);
    timeline_.messages.scale_limit(share);
    thin();
}

}  // namespace commtrail::page
