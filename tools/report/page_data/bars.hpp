// The calls and regions of the timeline, with all that `print` knows of each. They take a second reading of the trace.
#pragma once

#include "tools/analysis/analysis.hpp"
#include "tools/print/calls.hpp"
#include "tools/print/details.hpp"
#include "tools/report/page_data/tracks.hpp"

namespace commtrail::page {

/// The page knows these numbers.
enum class BarKind : uint8_t { call, polls, event, region };

struct Bar {
    Ticks begin{};
    Ticks end{};
    LocationId location = LocationId::none;
    RegionId region = RegionId::none;
    SiteId site = SiteId::none;
    uint16_t depth = 0;  ///< Of a region, among regions.
    BarKind kind = BarKind::call;
    bool unfinished = false;
    /// Varints. For polls, their number and their time in MPI. Then for each event its shape, and that shape's numbers.
    std::string facts{};

    Ticks weight() const { return end - begin; }
};

struct Steal {
    Ticks begin{};  ///< This and `end` are when the thief had the jobs.
    Ticks end{};
    LocationId thief = LocationId::none;
    WorldRank victim = WorldRank::none;
    uint64_t jobs = 0;

    Ticks weight() const { return {jobs}; }
};

class Bars {
public:
    struct ShapeText {
        std::string text;
        size_t numbers = 0;
    };

    /// May narrow the windows of `timeline`.
    Bars(Trace& trace, analysis::TimelineRecorder& timeline, size_t most = analysis::TimelineRecorder::most_calls);

    /// Keeps about `share` of everything, the timeline's waits and messages included.
    void shrink(double share);

    /// Calls come in the order in which they begin, and regions as they end. Calls of locations and times out of scope
    /// are here if a message or a wait names them.
    analysis::Thinned<Bar> bars;
    analysis::Thinned<Steal> steals;
    std::vector<ShapeText> shapes;
    Tracks counters;
    uint64_t calls_in_scope = 0;
    uint64_t short_calls = 0;  ///< The trace has only their totals.

private:
    void take(const listing::Line& line);
    void take_event(const listing::Line& line);
    bool wants(const Bar& bar) const;
    bool is_in_scope(const Bar& bar) const;
    bool is_named(const Bar& bar) const;
    void add_facts(Bar& bar, std::span<const Event> events);
    void add_fact(Bar& bar, const listing::Shape& shape);
    void keep(Bar bar);
    void thin();

    const Definitions& definitions_;
    analysis::TimelineRecorder& timeline_;
    listing::Labeller words_;
    listing::Shape shape_;
    tsl::robin_map<std::string, uint32_t> shape_numbers_;
    analysis::Steals found_steals_;
    Table<LocationId, std::vector<Bar>> open_regions_;
    WordPairMap<bool> named_;  ///< The locations and times that messages and waits refer to, outside the windows.
};

}  // namespace commtrail::page
