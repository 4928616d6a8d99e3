#include "tools/print/line_writer.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "output/base/labels.hpp"
#include "tools/print/details.hpp"
#include "tools/text/call_path.hpp"

namespace commtrail::listing {
namespace {

constexpr std::string_view json_opening = R"({"version":1,"calls":[)";

}  // namespace

void LineWriter::write_text(Output& out, Labeller& words, const Line& line) const {
    const Location& location = words.definitions().locations[line.location];
    out << Decimal{words.nanoseconds(line.time) / 1000, 6} << " rank " << raw(location.rank);
    if (location.thread != 0) out << " thread " << location.thread;
    if (line.kind != Line::Kind::event) {
        out << (line.kind == Line::Kind::enter   ? " enter "
                : line.kind == Line::Kind::leave ? " leave "
                                                 : " ")
            << words.region(line.call.region);
    }
    write_details_as_text(out, words, location.rank, line.events);
    if (line.kind == Line::Kind::call || line.kind == Line::Kind::totals) {
        if (line.kind == Line::Kind::totals)
            out << " counted " << line.counted << (line.counted == 1 ? " time" : " times")
                << (line.dropped ? ", dropped" : "");
        if (line.call.polls > 0)
            out << " finds nothing " << line.call.polls << (line.call.polls == 1 ? " time" : " times");
        out << (line.unfinished ? " (unfinished after " : " (")
            << (line.call.busy == Ticks{} ? "0 ns"
                                          : seconds_label(words.definitions().timeline.seconds(line.call.busy)));
        const std::string_view site = shows_paths_ ? words.path(line.call.site) : words.site(line.call.site);
        if (!site.empty()) out << " at " << site;
        out << ')';
    } else if (shows_paths_ && line.call.site != SiteId::none) {
        out << " (at " << words.path(line.call.site) << ')';
    } else if (line.unfinished) {
        out << " (unfinished)";
    }
    out << '\n';
}

void LineWriter::write_json(Output& out, Labeller& words, const Line& line) {
    constexpr std::array<std::string_view, 5> kinds{"call", "enter", "leave", "event", "totals"};
    const Location& location = words.definitions().locations[line.location];
    out << "{\"time\":" << Decimal{words.nanoseconds(line.time), 9} << ",\"rank\":" << raw(location.rank)
        << ",\"thread\":" << location.thread << R"(,"kind":")" << kinds.at(raw(line.kind)) << '"';
    if (line.kind != Line::Kind::event) out << ",\"function\":" << words.region(line.call.region);
    if (line.kind == Line::Kind::totals)
        out << ",\"calls\":" << line.counted << (line.dropped ? ",\"dropped\":true" : "");
    if (line.kind == Line::Kind::call || line.kind == Line::Kind::totals)
        out << ",\"seconds\":" << Decimal{words.nanoseconds(words.definitions().timeline.begin + line.call.busy), 9};
    write_call_as_json(out, words, line.call, line.unfinished);
    if (line.call.site != SiteId::none) out << ",\"path\":" << path_number(words.definitions(), line.call.site);
    write_details_as_json(out << ",\"events\":", words, location.rank, line.events);
    out << '}';
}

size_t LineWriter::path_number(const Definitions& definitions, SiteId site) {
    if (const auto known = path_numbers_.find(site); known != path_numbers_.end()) return known->second;
    const std::string json = json_text(Json(call_path(definitions, site)));
    return path_numbers_[site] = path_numbers_by_json_.try_emplace(json, path_numbers_by_json_.size()).first->second;
}

void LineWriter::close_json(Output& out) {
    std::vector<std::string_view> paths(path_numbers_by_json_.size());
    for (const auto& [json, number] : path_numbers_by_json_) paths[number] = json;
    out << (started_ ? "" : json_opening) << "\n],\"paths\":[";
    for (size_t i = 0; i < paths.size(); ++i) out << (i == 0 ? "" : ",") << paths[i];
    out << "]}\n";
    path_numbers_by_json_.clear();
}

void LineWriter::write(Output& out, Labeller& words, const Line& line) {
    if (style_ == Style::text) return write_text(out, words, line);
    out << (std::exchange(started_, true) ? "," : json_opening) << '\n';
    write_json(out, words, line);
}

void LineWriter::end_turn(Output& out, bool is_last) {
    path_numbers_ = {};
    if (is_last && style_ == Style::json) close_json(out);
    out.flush();
}

}  // namespace commtrail::listing
