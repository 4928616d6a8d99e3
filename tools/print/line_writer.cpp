#include "tools/print/line_writer.hpp"

#include <array>
#include <utility>

#include "output/base/labels.hpp"
#include "tools/print/details.hpp"

namespace commtrail::listing {
namespace {

constexpr std::string_view json_opening = R"({"version":1,"calls":[)";

void write_text(Output& out, Labeller& words, const Line& line) {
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
    if (line.kind == Line::Kind::call) {
        if (line.call.polls > 0)
            out << " finds nothing " << line.call.polls << (line.call.polls == 1 ? " time" : " times");
        out << (line.unfinished ? " (unfinished after " : " (")
            << (line.call.busy == Ticks{} ? "0 ns"
                                          : seconds_label(words.definitions().timeline.seconds(line.call.busy)));
        if (line.call.site != SiteId::none && !words.site(line.call.site).empty())
            out << " at " << words.site(line.call.site);
        out << ')';
    } else if (line.unfinished) {
        out << " (unfinished)";
    }
    out << '\n';
}

void write_json(Output& out, Labeller& words, const Line& line) {
    constexpr std::array<std::string_view, 4> kinds{"call", "enter", "leave", "event"};
    const Location& location = words.definitions().locations[line.location];
    out << "{\"time\":" << Decimal{words.nanoseconds(line.time), 9} << ",\"rank\":" << raw(location.rank)
        << ",\"thread\":" << location.thread << R"(,"kind":")" << kinds.at(raw(line.kind)) << '"';
    if (line.kind != Line::Kind::event) out << ",\"function\":" << words.region(line.call.region);
    if (line.kind == Line::Kind::call)
        out << ",\"seconds\":" << Decimal{words.nanoseconds(words.definitions().timeline.begin + line.call.busy), 9};
    write_call_as_json(out, words, line.call, line.unfinished);
    write_details_as_json(out << ",\"events\":", words, location.rank, line.events);
    out << '}';
}

}  // namespace

void LineWriter::write(Output& out, Labeller& words, const Line& line) {
    if (style_ == Style::text) return write_text(out, words, line);
    out << (std::exchange(started_, true) ? "," : json_opening) << '\n';
    write_json(out, words, line);
}

void LineWriter::finish(Output& out) const {
    if (style_ == Style::json) out << (started_ ? "" : json_opening) << "\n]}\n";
    out.flush();
}

}  // namespace commtrail::listing
