#include "tools/report/page_timeline.hpp"

#include <fmt/core.h>

#include <cmath>

#include "tools/report/page_data.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

constexpr size_t most_bytes_of_labels = 700'000;

/// Times are ticks since the timeline's own start. Lists of bars, arrows and stretches are flat.
class TimelineWriter {
public:
    TimelineWriter(Output& out, const Report& report)
        : out_(out), report_(report), analysis_(report.analysis), drawn_(*report.analysis.timeline) {}

    void write() {
        out_ << "{\"start\":" << json_of(report_.clock.seconds(report_.offset(drawn_.shown.from)))
             << ",\"ticksPerSecond\":" << report_.clock.ticks_per_second << ",\"length\":" << at(drawn_.shown.to)
             << ",\"lanes\":";
        write_list(out_, drawn_.lanes, [&](LocationId id) {
            const Location& location = analysis_.definitions.locations[id];
            out_ << '"' << raw(location.rank) << (location.thread == 0 ? "" : fmt::format(".{}", location.thread))
                 << '"';
        });
        const Efficiency& run = report_.efficiency;
        out_ << ",\"run\":[" << at(run.begin) << ',' << at(run.begin + run.run_time) << ']';
        write_grid();
        write_bars("calls", drawn_.calls, [&](const Bar& bar) {
            out_ << at(bar.begin) - at(bar.waiting_since) << ',' << at(bar.waited_until) - at(bar.waiting_since);
        });
        write_bars("regions", drawn_.regions, [&](const Bar& bar) { out_ << bar.depth << ",0"; });
        out_ << ",\"labels\":";
        write_list(out_, labels_, [&](const std::string& label) { out_ << label; });
        write_messages();
        write_path();
        out_ << '}';
    }

    void write_finding(const Finding& finding) {
        out_ << "{\"text\":" << literal(finding.text()) << ",\"lane\":" << lane(finding.worst.location)
             << ",\"culprit\":" << lane(finding.worst_culprit) << ",\"begin\":" << at(finding.worst.begin)
             << ",\"end\":" << at(finding.worst.end) << '}';
    }

private:
    using Bar = TimelineRecorder::Bar;

    uint64_t at(Ticks time) const { return (drawn_.shown.clamp(time) - drawn_.shown.from).value; }
    int32_t lane(LocationId location) const {
        return location == LocationId::none ? -1 : drawn_.lane_of[raw(location)];
    }

    /// One letter a cell, from A for nothing to Z for all of its time.
    void write_grid() {
        out_ << ",\"columns\":" << drawn_.columns << ",\"columnWidth\":" << drawn_.column_width.value;
        for (const auto& [key, part] :
             {std::pair("mpi", &TimelineRecorder::Cell::mpi), {"waiting", &TimelineRecorder::Cell::waiting}}) {
            out_ << ",\"" << key << "\":\"";
            for (const TimelineRecorder::Cell& cell : drawn_.grid) {
                out_ << static_cast<char>('A' +
                                          std::lround(25 * std::min(1.0, ratio(cell.*part, drawn_.column_width))));
            }
            out_ << '"';
        }
    }

    size_t label_of(ContextId context) {
        if (const auto known = label_ids_.find(context); known != label_ids_.end()) return known->second;
        if (label_bytes_ > most_bytes_of_labels) return 0;
        const bool is_region = analysis_.profile.contexts[context].kind == FunctionKind::user;
        labels_.push_back(
            literal(is_region ? std::string(function_name(analysis_, context)) : call_name(analysis_, context)));
        label_bytes_ += labels_.back().size();
        return label_ids_[context] = labels_.size() - 1;
    }

    template <typename Extra>
    void write_bars(const char* key, const Heaviest<Bar>& bars, Extra extra) {
        out_ << ",\"" << key << "Total\":" << bars.offered() << ",\"" << key << "\":";
        write_list(out_, bars.items(), [&](const Bar& bar) {
            out_ << lane(bar.location) << ',' << at(bar.begin) << ',' << at(bar.end) - at(bar.begin) << ','
                 << label_of(bar.context) << ',';
            extra(bar);
        });
    }

    void write_messages() {
        using Arrow = TimelineRecorder::Arrow;
        out_ << ",\"messagesTotal\":" << drawn_.messages.offered() << ",\"messages\":";
        write_list(out_, costliest_first(drawn_.messages.items(), &Arrow::waited), [&](const Arrow& arrow) {
            // Not clamped, or an arrow that crosses the edge would change its slope.
            const auto sent = static_cast<int64_t>((arrow.sent - drawn_.shown.from).value);
            out_ << lane(arrow.from) << ',' << lane(arrow.to) << ',' << sent << ','
                 << static_cast<int64_t>((arrow.received - arrow.sent).value);
        });
    }

    void write_path() {
        out_ << ",\"pathGrain\":" << analysis_.critical_path.grain.value << ",\"path\":";
        write_list(out_, analysis_.critical_path.stretches, [&](const Stretch& stretch) {
            out_ << lane(stretch.location) << ',' << at(stretch.begin) << ',' << at(stretch.end) - at(stretch.begin);
        });
    }

    Output& out_;
    const Report& report_;
    const Analysis& analysis_;
    const TimelineRecorder& drawn_;
    std::vector<std::string> labels_{"\"(name left out)\""};
    tsl::robin_map<ContextId, size_t> label_ids_;
    size_t label_bytes_ = 0;
};

}  // namespace

void write_timeline(Output& out, const Report& report) {
    TimelineWriter timeline(out, report);
    out << ",\"findings\":";
    write_list(out, report.findings, [&](const Finding& finding) { timeline.write_finding(finding); });
    out << ",\"timeline\":";
    timeline.write();
}

}  // namespace commtrail::report
