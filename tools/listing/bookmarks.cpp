#include "tools/listing/bookmarks.hpp"

namespace commtrail::listing {

void Bookmarks::start_turn(const Trace& trace) {
    const Definitions& definitions = trace.definitions();
    is_live_ = trace.is_live();
    threads_ = {};
    for (const Location& location : definitions.locations) {
        Bookmark& bookmark = bookmarks_[{location.rank, location.thread}];
        threads_.add({&bookmark, bookmark.lines});
    }
    // A thread reads the clock a moment before it writes, and other hosts' files show their news late.
    const Ticks slack{10 * definitions.timeline.ticks_per_second};
    from_ = std::max(definitions.timeline.end, slack) - slack;
}

bool Bookmarks::is_new(const Line& line) {
    Thread& thread = threads_[line.location];
    if (is_live_ && line.unfinished) {
        if (line.kind == Line::Kind::call) from_ = std::min(from_, line.time);
        thread.is_held = true;
    }
    Bookmark& bookmark = *thread.bookmark;
    if (thread.is_held || line.time < bookmark.time) return false;
    if (line.time > bookmark.time) {
        bookmark = {line.time, 0};
        thread.lines_to_skip = 0;
    }
    if (thread.lines_to_skip > 0) {
        --thread.lines_to_skip;
        return false;
    }
    ++bookmark.lines;
    return true;
}

}  // namespace commtrail::listing
