#include "tools/print/listing.hpp"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "output/base/error.hpp"
#include "tools/print/bookmarks.hpp"
#include "tools/print/line_writer.hpp"
#include "tools/text/progress.hpp"

namespace commtrail::listing {
namespace {

class Listing {
public:
    Listing(const ListingRequest& request, Output& out)
        : request_(request), out_(out), writer_(request.style, request.shows_paths) {}

    ReadOptions resume_from() const { return bookmarks_.resume_from(); }

    /// Lists what is new in `trace`.
    void take_turn(Trace& trace, bool is_last) {
        const std::vector<LocationId> locations = request_.span.locations(trace);
        was_live_ |= trace.is_live();
        Turn turn{trace, {trace.definitions(), request_.filter, was_live_}, {trace.definitions(), request_.style}};
        // Lines on the terminal are their own sign of progress.
        if (!request_.folder.empty() || isatty(STDOUT_FILENO) == 0)
            turn.progress.emplace("Listing", trace.definitions());
        if (request_.follow) bookmarks_.start_turn(trace);
        if (request_.folder.empty()) return list(turn, locations, writer_, out_, is_last);

        std::error_code error;
        create_directories(request_.folder, error);
        if (error) throw Error("cannot make the folder {}: {}", request_.folder.string(), error.message());
        const auto rank_of = [&](LocationId at) { return trace.definitions().locations[at].rank; };
        for (auto first = locations.begin(), end = first; first != locations.end(); first = end) {
            const WorldRank rank = rank_of(*first);
            end = std::find_if(first, locations.end(), [&](LocationId at) { return rank_of(at) != rank; });
            const auto [writer, is_new] = rank_writers_.try_emplace(rank, request_.style, request_.shows_paths);
            const std::string name =
                fmt::format("rank-{}.{}", raw(rank), request_.style == Style::json ? "json" : "txt");
            Output file(request_.folder / name, is_new ? "w" : "a");
            list(turn, {first, end}, writer->second, file, is_last);
        }
    }

private:
    struct Turn {
        Trace& trace;
        Filter filter;
        Labeller words;
        std::optional<Progress> progress{};
    };

    void list(Turn& turn, std::vector<LocationId> locations, LineWriter& writer, Output& out, bool is_last) {
        const Bookmarks::Show show = [&](const Line& line) {
            const uint64_t begin = turn.words.nanoseconds(line.time);
            const uint64_t end =
                line.kind == Line::Kind::call ? turn.words.nanoseconds(line.time + line.call.busy) : begin;
            if (request_.span.touches(begin, end) && turn.filter.accepts(line)) writer.write(out, turn.words, line);
        };
        for_each_line(turn.trace, std::move(locations), [&](const Line& line) {
            if (turn.progress) {
                const size_t events = line.kind == Line::Kind::call ? line.events.size() + 2 : 1;
                for (size_t i = 0; i < events; ++i) turn.progress->step();
            }
            if (request_.span.is_before(turn.words.nanoseconds(line.time))) return false;
            request_.follow ? bookmarks_.take(line, show) : show(line);
            return true;
        });
        writer.end_turn(out, is_last);
    }

    const ListingRequest& request_;
    Output& out_;
    LineWriter writer_;
    std::map<WorldRank, LineWriter> rank_writers_;
    Bookmarks bookmarks_;
    bool was_live_ = false;
};

}  // namespace

std::unique_ptr<Trace> list_calls(const OpenTrace& open, const ListingRequest& request, Output& out) {
    Listing listing(request, out);
    while (true) {
        const auto started = std::chrono::steady_clock::now();
        std::unique_ptr<Trace> trace = open(listing.resume_from());
        const bool is_last = !request.follow || !trace->is_live();
        listing.take_turn(*trace, is_last);
        if (is_last) return trace;
        // The job may need this core.
        std::this_thread::sleep_for(request.pause + (std::chrono::steady_clock::now() - started));
    }
}

}  // namespace commtrail::listing
