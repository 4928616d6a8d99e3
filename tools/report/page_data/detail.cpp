#include "tools/report/page_data/detail.hpp"

#include <algorithm>
#include <cmath>

#include "output/model/definition_labels.hpp"
#include "tools/report/page_data/bar_columns.hpp"

namespace commtrail::page {

using namespace analysis;

namespace {

using Place = BarColumns::Place;

/// Refers to calls, each by its difference from the last one on the same lane. See page/links.js.
class CallColumn {
public:
    CallColumn(Pack& pack, const std::string& name, size_t lanes)
        : lanes_(pack.column(name + ".lane")), indexes_(pack.column(name + ".index")), last_(lanes) {}

    /// The lane is stored as its distance from `near`.
    void add(const Place& call, size_t near) {
        lanes_.add(static_cast<int64_t>(call.lane - near));
        indexes_.add(call.index - std::exchange(last_[call.lane], call.index));
    }
    /// For calls in the order of their lanes.
    void add_next(const Place& call) { add(call, std::exchange(last_lane_, call.lane)); }

private:
    Column& lanes_;
    Column& indexes_;
    std::vector<int64_t> last_;
    size_t last_lane_ = 0;
};

class DetailWriter {
public:
    DetailWriter(const Analysis& analysis, const Bars& bars)
        : analysis_(analysis),
          timeline_(*analysis.timeline),
          bars_(bars),
          names_(analysis.definitions, pack_),
          columns_(analysis.definitions, timeline_, bars, pack_, names_) {}

    std::string text(const std::vector<ContextId>& contexts) {
        write_waits();
        write_messages();
        write_steals();
        write_windows();
        bars_.counters.write(pack_.json);
        pack_.json["callsInScope"] = bars_.calls_in_scope;
        pack_.json["shortCalls"] = bars_.short_calls;
        std::vector<int64_t> labels;
        labels.reserve(contexts.size());
        for (const ContextId context : contexts) labels.push_back(label_of(context));
        pack_.json["contextLabels"] = labels;
        return pack_.text();
    }

private:
    using Wait = TimelineRecorder::Wait;
    using Arrow = TimelineRecorder::Arrow;

    Ticks zero() const { return analysis_.definitions.timeline.begin; }
    CallColumn call_column(const std::string& name) { return {pack_, name, timeline_.lanes.size()}; }

    int64_t label_of(ContextId id) {
        if (id == ContextId::none) return -1;
        const CallContext& context = analysis_.profile.contexts[id];
        if (context.kind == FunctionKind::user) return -1;
        return columns_.label_of({.region = context.region, .site = context.site});
    }

    Place find(const TimelineRecorder::CallKey& key) const {
        const Place place = columns_.call_before(key.location, key.enter);
        return place.bar != nullptr && place.bar->end >= key.enter ? place : Place{place.lane};
    }

    /// By the lane and the time of their `call`.
    template <typename Item>
    std::vector<const Item*> in_order(const Thinned<Item>& items, TimelineRecorder::CallKey Item::*call) const {
        std::vector<std::vector<const Item*>> lanes(timeline_.lanes.size());
        for (const Item& item : items.items()) lanes[timeline_.lane_of((item.*call).location)].push_back(&item);
        const auto enter = [call](const Item* item) { return (item->*call).enter; };
        std::vector<const Item*> all;
        for (std::vector<const Item*>& lane : lanes) {
            if (!std::ranges::is_sorted(lane, {}, enter)) std::ranges::stable_sort(lane, {}, enter);
            all.insert(all.end(), lane.begin(), lane.end());
        }
        return all;
    }

    void write_waits() {
        CallColumn calls = call_column("waits.call");
        CallColumn partners = call_column("waits.partner");
        CallColumn anchors = call_column("origins.call");
        Column& kinds = pack_.column("waits.kind");
        Column& begins = pack_.column("waits.begin");
        Column& ends = pack_.column("waits.end");
        Column& origin_kinds = pack_.column("origins.kind");
        Column& origin_begins = pack_.column("origins.begin");
        Column& origin_ends = pack_.column("origins.end");
        for (const Wait* wait : in_order(timeline_.waits, &Wait::call)) {
            const Place call = find(wait->call);
            if (call.bar == nullptr) continue;
            const Place partner = find(wait->partner);
            calls.add_next(call);
            partners.add(partner, call.lane);
            kinds.add(raw(wait->kind));
            begins.add_difference(wait->begin, call.bar->begin);
            ends.add_difference(wait->end, (partner.bar != nullptr ? partner : call).bar->begin);

            // An origin is mostly one call, or all the computation before one.
            const bool is_known = wait->origin_kind != OriginKind::unknown;
            const bool computes = wait->origin_kind == OriginKind::computation;
            const Stretch& origin = wait->origin;
            const Place anchor =
                is_known ? columns_.call_before(origin.location, origin.end - Ticks{!computes}) : partner;
            origin_kinds.add(raw(wait->origin_kind));
            anchors.add(anchor, partner.lane);
            const Bar* bar = anchor.bar;
            const auto [begin, end] = bar == nullptr ? std::pair(zero(), zero())
                                      : computes     ? std::pair(anchor.idle_since, bar->begin)
                                                     : std::pair(bar->begin, bar->end);
            origin_begins.add_difference(is_known ? origin.begin : begin, begin);
            origin_ends.add_difference(is_known ? origin.end : end, end);
        }
    }

    void write_messages() {
        const Definitions& definitions = analysis_.definitions;
        CallColumn receives = call_column("messages.receive");
        CallColumn sends = call_column("messages.send");
        Column& comms = pack_.column("messages.comm");
        Column& tags = pack_.column("messages.tag");
        Column& sizes = pack_.column("messages.bytes");
        tsl::robin_map<CommId, uint32_t> comm_names;
        for (const Arrow* arrow : in_order(timeline_.messages, &Arrow::receive)) {
            const Place receive = find(arrow->receive);
            const Place send = find(arrow->send);
            if (receive.bar == nullptr || send.bar == nullptr) continue;
            receives.add_next(receive);
            sends.add(send, receive.lane);
            if (!comm_names.contains(arrow->comm))
                comm_names[arrow->comm] = names_.of(comm_label(definitions, arrow->comm));
            comms.add(comm_names[arrow->comm]);
            tags.add_next(raw(arrow->tag));
            sizes.add_count(std::min(arrow->bytes.value, listing::Shape::largest));
        }
        Json& names = pack_.json["tagNames"] = Json::array();
        for (const auto& [tag, name] : definitions.tag_names)
            names.push_back(Json::array({raw(tag), shortened(definitions.name(name))}));
    }

    void write_steals() {
        for (const Steal& steal : bars_.steals.items()) {
            pack_.column("steals.time").add_next(static_cast<int64_t>(without(steal.begin, zero()).value));
            pack_.column("steals.thief").add_count(timeline_.lane_of(steal.thief));
            pack_.column("steals.victim").add(raw(steal.victim));
            pack_.column("steals.jobs").add_count(std::min(steal.jobs, listing::Shape::largest));
        }
    }

    /// The times between the windows, and the grid that stands in for their calls.
    void write_windows() {
        constexpr double steps = 50;
        const DetailWindows& windows = timeline_.windows;
        Json& holes = pack_.json["holes"] = Json::array();
        pack_.json["gridColumns"] = timeline_.columns;
        pack_.json["gridWidth"] = timeline_.column_width.value;
        if (windows.are_whole()) return;
        for (size_t period = 0; period < windows.periods(); ++period) {
            const Ticks end = timeline_.shown.clamp(windows.begin(period + 1));
            if (windows.end(period) < end)
                holes.push_back({without(windows.end(period), zero()).value, without(end, zero()).value});
        }
        for (const auto& [name, part] : {std::pair("grid.mpi", &TimelineRecorder::Cell::mpi),
                                         std::pair("grid.waiting", &TimelineRecorder::Cell::waiting)}) {
            Column& shares = pack_.column(name);
            for (const TimelineRecorder::Cell& cell : timeline_.grid)
                shares.add(std::lround(steps * std::min(1.0, ratio(cell.*part, timeline_.column_width))));
        }
    }

    const Analysis& analysis_;
    const TimelineRecorder& timeline_;
    const Bars& bars_;
    Pack pack_;
    Names names_;
    BarColumns columns_;
};

}  // namespace

std::string detail_pack(Trace& trace, Analysis& analysis, const std::vector<ContextId>& contexts, size_t most_bytes) {
    Bars bars(trace, *analysis.timeline);
    // The grid is added once there are holes, and does not shrink. So each attempt leaves a wider margin.
    for (double margin = 0.9;; margin *= 0.8) {
        std::string text = DetailWriter(analysis, bars).text(contexts);
        if (text.size() <= most_bytes || margin < 0.1) return text;
        bars.shrink(margin * static_cast<double>(most_bytes) / static_cast<double>(text.size()));
    }
}

}  // namespace commtrail::page
