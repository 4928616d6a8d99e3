#include "tools/print/bookmarks.hpp"

#include "output/mpi/function_kind.hpp"

namespace commtrail::listing {

ReadOptions Bookmarks::resume_from() const {
    Ticks from = settled_;
    for (const Thread& thread : threads_) {
        if (!thread.open.empty()) from = std::min(from, thread.open.front());
        if (!thread.polls.empty()) from = std::min(from, thread.polls.front().time);
    }
    return {from};
}

void Bookmarks::start_turn(const Trace& trace) {
    const Definitions& definitions = trace.definitions();
    is_live_ = trace.is_live();
    threads_ = {};
    definitions_ = &definitions;
    for (const Location& location : definitions.locations)
        threads_.add({&bookmarks_[{location.rank, location.thread}]});
    // A thread reads the clock a moment before it writes, and the files of other hosts show new data late.
    const Ticks slack{10 * definitions.timeline.ticks_per_second};
    settled_ = std::max(definitions.timeline.end, slack) - slack;
}

void Bookmarks::take(const Line& line, const Show& show) {
    Thread& thread = threads_[line.location];
    if (!is_live_) return show_if_new(thread, line, show);
    if (line.kind == (line.unfinished ? Line::Kind::call : Line::Kind::enter)) thread.open.push_back(line.time);
    thread.is_held |= line.unfinished;
    if (thread.is_held) return;
    if (line.kind == Line::Kind::leave && !thread.open.empty()) thread.open.pop_back();

    constexpr size_t most_sites_that_poll_in_turn = 64;
    // Totals at the end of what has been written so far will have grown by the next turn, as polls will.
    const size_t kept = line.kind == Line::Kind::totals ? SIZE_MAX
                        : line.call.polls > 0           ? most_sites_that_poll_in_turn
                                                        : 0;
    for (; thread.polls.size() > kept; thread.polls.pop_front()) show_if_new(thread, thread.polls.front(), show);
    if (kept == 0) return show_if_new(thread, line, show);
    thread.polls.emplace_back(line).events = {};
}

/// Lines are counted if the thread is read from its start. Times are less exact: they move a little when the clocks are
/// compared again at the job's end.
void Bookmarks::show_if_new(Thread& thread, const Line& line, const Show& show) {
    Bookmark& seen = thread.seen;
    Bookmark& listed = *thread.bookmark;
    // Only MPI_Init proves that nothing came before. A program may open a session at any time.
    if (seen.lines == 0) thread.is_whole = function_kind(*definitions_, line.call.region) == FunctionKind::init;
    seen = {seen.lines + 1, line.time, line.time == seen.time ? seen.lines_at_time + 1 : 1};
    const bool is_later = std::pair(seen.time, seen.lines_at_time) > std::pair(listed.time, listed.lines_at_time);
    if (thread.is_whole ? seen.lines <= listed.lines : !is_later) return;
    listed = {listed.lines + 1, seen.time, seen.lines_at_time};
    show(line);
}

}  // namespace commtrail::listing
