#include <algorithm>

#include "tools/report/page_data/overview.hpp"
#include "tools/report/page_data/tracks.hpp"

namespace commtrail::page {

using namespace analysis;

namespace {

/// Of many samples, one in this many is kept, and stands for the others.
uint64_t stride_for(const Analysis& analysis) {
    constexpr double most_samples = 200'000;
    const Timeline& clock = analysis.definitions.timeline;
    const Scope& shown = analysis.timeline->shown;
    uint64_t all = 0;
    for (const auto& [rank, count] : analysis.definitions.samples) all += analysis.scope.includes(rank) ? count : 0;
    return 1 + static_cast<uint64_t>(static_cast<double>(all) * ratio(shown.to - shown.from, clock.end - clock.begin) /
                                     most_samples);
}

}  // namespace

void add_samples(Pack& pack, Names& names, Trace& trace, const Analysis& analysis,
                 const std::vector<HotFunction>& hottest) {
    constexpr size_t coloured_functions = 6;
    const Definitions& definitions = analysis.definitions;
    const TimelineRecorder& timeline = *analysis.timeline;
    Json& hot = pack.json["hottest"] = Json::array();
    for (const HotFunction& function : hottest) {
        if (function.busiest != SiteId::none && hot.size() < coloured_functions)
            hot.push_back(shortened(function.name));
    }
    const uint64_t stride = stride_for(analysis);

    std::map<WorldRank, std::map<uint32_t, LocationId>> threads;
    for (size_t lane = 0; lane < timeline.lanes_shown; ++lane) {
        const Location& location = definitions.locations[timeline.lanes[lane]];
        threads[location.rank][location.thread] = timeline.lanes[lane];
    }
    Tracks memory(timeline, definitions.timeline.begin, "bytes");
    std::vector<std::vector<Sample>> lanes(timeline.lanes.size());
    std::vector<uint64_t> seen(lanes.size());
    for (const auto& [rank, locations] : threads) {
        const std::shared_ptr<SampleReader> reader = trace.samples(rank);
        for (Sample sample; reader && reader->next(sample) && sample.time <= timeline.shown.to;) {
            if (sample.kind == SampleKind::resident_memory)
                memory.add("Resident memory", locations.begin()->second, sample.time,
                           static_cast<double>(sample.amount));
            const auto location = locations.find(sample.thread);
            if (!is_state(sample.kind) || location == locations.end() || sample.time < timeline.shown.from) continue;
            const size_t lane = timeline.lane_of(location->second);
            if (seen[lane]++ % stride == 0) lanes[lane].push_back(sample);
        }
    }
    memory.write(pack.json);

    for (const std::vector<Sample>& samples : lanes) {
        pack.column("samples.count").add_count(samples.size());
        for (const Sample& sample : samples) {
            const bool has_site = definitions.sites.contains(sample.site);
            pack.column("samples.time")
                .add_next(static_cast<int64_t>(definitions.timeline.since_begin(sample.time).value));
            pack.column("samples.length").add_count(analysis.samples.length(sample).value * stride);
            pack.column("samples.activity").add(raw(activity_of(sample.kind)));
            pack.column("samples.function").add(names.of(has_site ? analysis.frames.telling_name(sample.site) : ""));
            pack.column("samples.path").add(names.path(sample.site));
        }
    }
}

}  // namespace commtrail::page
