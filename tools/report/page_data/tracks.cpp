#include "tools/report/page_data/tracks.hpp"

#include <algorithm>
#include <cmath>

namespace commtrail::page {

void Tracks::add(std::string_view name, LocationId location, Ticks time, double value) {
    constexpr size_t points_of_a_track = 16'000;
    if (!timeline_.shows(location) || time > timeline_.shown.to || !std::isfinite(value)) return;
    auto track = tracks_.find(name);
    if (track == tracks_.end()) {
        has_left_out_ = tracks_.size() == most_tracks;
        if (has_left_out_) return;
        track = tracks_.try_emplace(std::string(name)).first;
    }
    Series& series = track->second[timeline_.lane_of(location)];
    if (time <= timeline_.shown.from) series.points.clear();
    series.points.push_back({timeline_.shown.clamp(time), value});
    const size_t most = std::max<size_t>(points_of_a_track / timeline_.lanes_shown, 8);
    if (series.points.size() <= most) return;
    for (coarsen(series); series.points.size() * 4 > most * 3; coarsen(series))
        series.grain = series.grain * 2 + Ticks{1};
}

void Tracks::coarsen(Series& series) {
    std::vector<Point> kept;
    const auto span_of = [&](const Point& point) { return point.time.value / (series.grain.value + 1); };
    for (auto first = series.points.begin(), end = first; first != series.points.end(); first = end) {
        end = std::find_if(first, series.points.end(), [&](const Point& p) { return span_of(p) != span_of(*first); });
        const auto [least, most] = std::ranges::minmax_element(first, end, {}, &Point::value);
        for (auto point = first; point != end; ++point) {
            if (point == least || point == most || point + 1 == end) kept.push_back(*point);
        }
    }
    series.points = std::move(kept);
}

void Tracks::write(Json& json) const {
    json["tracksLeftOut"] = has_left_out_;
    json["tracks"] = Json::array();
    for (const auto& [name, lanes] : tracks_) {
        Json all = Json::array();
        Ticks grain;
        for (const auto& [lane, series] : lanes) {
            std::vector<uint64_t> times;
            std::vector<double> values;
            for (const Point& point : series.points) {
                times.push_back(without(point.time, zero_).value);
                values.push_back(point.value);
            }
            all.push_back({{"lane", lane}, {"times", times}, {"values", values}});
            grain = std::max(grain, series.grain);
        }
        json["tracks"].push_back(
            {{"name", shortened(name)}, {"unit", unit_}, {"grain", grain.value}, {"series", std::move(all)}});
    }
}

}  // namespace commtrail::page
