// Values that change over time, such as counters and memory, with a bounded number of points.
#pragma once

#include "tools/analysis/timeline.hpp"
#include "tools/report/page_data/pack.hpp"

namespace commtrail::page {

class Tracks {
public:
    static constexpr size_t most_tracks = 12;

    /// `unit` is that of a column of the report. Times are written as ticks since `zero`.
    Tracks(const analysis::TimelineRecorder& timeline, Ticks zero, const char* unit)
        : timeline_(timeline), zero_(zero), unit_(unit) {}

    /// The points of one location come in order.
    void add(std::string_view name, LocationId location, Ticks time, double value);
    /// Adds to the members `tracks` and `tracksLeftOut`.
    void write(Json& json) const;

private:
    struct Point {
        Ticks time;
        double value;
    };
    struct Series {
        std::vector<Point> points;
        Ticks grain{};  ///< Of each such span, only the least, the greatest and the last value are kept.
    };

    static void coarsen(Series& series);

    const analysis::TimelineRecorder& timeline_;
    Ticks zero_;
    const char* unit_;
    std::map<std::string, std::map<size_t, Series>, std::less<>> tracks_;  ///< By name and lane.
    bool has_left_out_ = false;
};

}  // namespace commtrail::page
