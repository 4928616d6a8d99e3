// How far each thread of a running job has been listed. Ids change between openings of a trace;  ranks do not.
// A turn is one such opening.
#pragma once

#include <deque>
#include <map>

#include "tools/print/calls.hpp"

namespace commtrail::listing {

class Bookmarks {
public:
    using Show = std::function<void(const Line&)>;

    /// For the next opening: all that is before it has been listed.
    ReadOptions resume_from() const;
    void start_turn(const Trace& trace);
    /// Takes each line of the turn. Over all turns it shows each line once, as soon as it can no longer change.
    void take(const Line& line, const Show& show);

private:
    struct Bookmark {
        uint64_t lines = 0;
        Ticks time{};                ///< Of the last.
        uint64_t lines_at_time = 0;  ///< How many have that time.
    };
    struct Thread {
        Bookmark* bookmark = nullptr;
        Bookmark seen{};            ///< In this turn.
        bool is_whole = false;      ///< This turn has begun with its first call.
        bool is_held = false;       ///< In a call that is still open. What its callbacks do is listed after it.
        std::vector<Ticks> open{};  ///< When its open regions and calls began.
        std::deque<Line> polls{};   ///< A run of polls grows until something else happens.
    };

    void show_if_new(Thread& thread, const Line& line, const Show& show);

    std::map<std::pair<WorldRank, uint32_t>, Bookmark> bookmarks_;
    Table<LocationId, Thread> threads_;
    const Definitions* definitions_ = nullptr;  ///< Of this turn's trace.
    Ticks settled_{};
    bool is_live_ = false;
};

}  // namespace commtrail::listing
