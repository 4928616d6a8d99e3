#include "tools/report/page.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>

#include "output/error.hpp"

namespace commtrail::report {

using namespace analysis;

namespace {

/// All of the page up to its data, which the build puts together from page/ and the D3 library.
constexpr unsigned char page_start[] = {
#include "report_page.inc"
};

constexpr size_t longest_text = 400;
constexpr size_t most_bytes_of_a_sheet = 700'000;
constexpr size_t most_bytes_of_labels = 700'000;
constexpr size_t most_warnings = 100;
constexpr size_t widest_matrix = 256;

/// JSON that is safe inside a script element, where only a `<` can end or hide the closing tag.
std::string literal(std::string_view text) {
    const std::string shortened =
        text.size() > longest_text ? std::string(text.substr(0, longest_text)) + "..." : std::string(text);
    std::string safe;
    for (const char character : json_of(shortened)) character == '<' ? safe += "\\u003c" : safe += character;
    return safe;
}

std::string brief(const Cell& cell) {
    if (const auto* text = std::get_if<std::string>(&cell)) return literal(*text);
    if (const auto* number = std::get_if<double>(&cell)) return fmt::format("{:.5g}", *number);
    return json_of(cell);
}

template <typename Items, typename Write>
void write_list(Output& out, const Items& items, Write write) {
    out << '[';
    bool first = true;
    for (const auto& item : items) {
        if (!std::exchange(first, false)) out << ',';
        write(item);
    }
    out << ']';
}

void write_sheet(Output& out, const Sheet& sheet) {
    constexpr std::array units{"text", "id", "count", "bytes", "seconds", "share", "seconds"};
    out << "{\"key\":" << literal(sheet.key) << ",\"title\":" << literal(sheet.title) << ",\"total\":" << sheet.rows
        << ",\"isRecord\":" << json_of(sheet.is_record) << ",\"columns\":";
    write_list(out, sheet.columns, [&](const Column& column) {
        out << "{\"key\":" << literal(column.key) << ",\"title\":" << literal(column.title)
            << ",\"unit\":" << literal(units.at(raw(column.unit))) << '}';
    });
    out << ",\"rows\":[";
    for (size_t row = 0, bytes = 0; row < sheet.rows && bytes < most_bytes_of_a_sheet; ++row) {
        std::string cells;
        for (const Column& column : sheet.columns) cells += (cells.empty() ? "[" : ",") + brief(column.cell(row));
        out << (row == 0 ? "" : ",") << cells << ']';
        bytes += cells.size() + 2;
    }
    out << "]}";
}

/// Ranks are taken together in blocks where there are too many.
void write_matrix(Output& out, const Traffic::Matrix& matrix, size_t ranks) {
    const size_t block = ranks / widest_matrix + (ranks % widest_matrix != 0 || ranks == 0);
    std::map<std::pair<size_t, size_t>, Traffic::Flow> cells;
    for (size_t from = 0; from < matrix.size(); ++from) {
        for (const auto& [to, flow] : matrix[from]) {
            Traffic::Flow& cell = cells[{from / block, static_cast<size_t>(raw(to)) / block}];
            cell.messages += flow.messages;
            cell.bytes += flow.bytes;
        }
    }
    out << "{\"ranks\":" << ranks << ",\"block\":" << block << ",\"cells\":";
    write_list(out, cells, [&](const auto& cell) {
        out << cell.first.first << ',' << cell.first.second << ',' << cell.second.messages << ','
            << cell.second.bytes.value;
    });
    out << '}';
}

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
        out_ << "{\"text\":" << literal(finding.text) << ",\"lane\":" << lane(finding.worst.location)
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

    size_t label_of(PlaceId place) {
        if (const auto known = label_ids_.find(place); known != label_ids_.end()) return known->second;
        if (label_bytes_ > most_bytes_of_labels) return 0;
        const bool is_region = analysis_.profile.places[place].kind == Kind::user;
        labels_.push_back(
            literal(is_region ? std::string(function_name(analysis_, place)) : call_name(analysis_, place)));
        label_bytes_ += labels_.back().size();
        return label_ids_[place] = labels_.size() - 1;
    }

    template <typename Extra>
    void write_bars(const char* key, const Heaviest<Bar>& bars, Extra extra) {
        out_ << ",\"" << key << "Total\":" << bars.offered() << ",\"" << key << "\":";
        write_list(out_, bars.items(), [&](const Bar& bar) {
            out_ << lane(bar.location) << ',' << at(bar.begin) << ',' << at(bar.end) - at(bar.begin) << ','
                 << label_of(bar.place) << ',';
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
        write_list(out_, analysis_.critical_path.course, [&](const Stretch& stretch) {
            out_ << lane(stretch.location) << ',' << at(stretch.begin) << ',' << at(stretch.end) - at(stretch.begin);
        });
    }

    Output& out_;
    const Report& report_;
    const Analysis& analysis_;
    const TimelineRecorder& drawn_;
    std::vector<std::string> labels_{"\"(name left out)\""};
    tsl::robin_map<PlaceId, size_t> label_ids_;
    size_t label_bytes_ = 0;
};

}  // namespace

void check_page_path(const std::filesystem::path& path) {
    const std::filesystem::path extension = path.extension();
    const bool exists = std::filesystem::exists(path);
    if (std::filesystem::is_directory(path)) throw Error("cannot write {}: it is a folder", path.string());
    if (std::filesystem::is_regular_file(path) &&
        (extension == ".otf2" || extension == ".def" || extension == ".evt")) {
        throw Error("{} is part of a trace; give --html the name of the page to write", path.string());
    }
    if (access((exists ? path : std::filesystem::absolute(path).parent_path()).c_str(), W_OK) != 0) {
        throw Error("cannot write {}: {}", path.string(), std::generic_category().message(errno));
    }
}

void write_page(Output& out, const Report& report) {
    const Analysis& analysis = report.analysis;
    std::vector<std::string> warnings = report.warnings();
    if (const size_t all = warnings.size(); all > most_warnings) {
        warnings.resize(most_warnings);
        warnings.push_back(fmt::format("And {} more.", all - most_warnings));
    }
    TimelineWriter timeline(out, report);

    out << std::string_view(reinterpret_cast<const char*>(page_start), sizeof page_start);
    out << R"(<script id="data" type="application/json">{"path":)" << literal(report.path)
        << ",\"headline\":" << literal(report.headline()) << ",\"warnings\":";
    write_list(out, warnings, [&](const std::string& warning) { out << literal(warning); });
    out << ",\"findings\":";
    write_list(out, report.findings, [&](const Finding& finding) { timeline.write_finding(finding); });
    out << ",\"timeline\":";
    timeline.write();
    out << ",\"messages\":";
    write_matrix(out, analysis.traffic.messages, analysis.definitions.processes.size());
    out << ",\"oneSided\":";
    write_matrix(out, analysis.traffic.one_sided, analysis.definitions.processes.size());
    out << ",\"sheets\":";
    std::vector<const Sheet*> titled;
    for (const Sheet& sheet : report.sheets) {
        if (!sheet.title.empty()) titled.push_back(&sheet);
    }
    write_list(out, titled, [&](const Sheet* sheet) { write_sheet(out, *sheet); });
    out << "}</script>\n</body>\n</html>\n";
}

}  // namespace commtrail::report
