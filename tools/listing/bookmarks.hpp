// How far each thread of a running job has been listed. Ids change between openings of a trace; ranks do not.
#pragma once

#include <map>

#include "tools/listing/calls.hpp"

namespace commtrail::listing {

class Bookmarks {
public:
    /// For the next opening: all that is before it has been listed.
    ReadOptions resume_from() const { return {from_}; }
    void start_turn(const Trace& trace);
    /// Takes each line of the turn. True once for each line, in the first turn in which it can no longer change.
    bool is_new(const Line& line);

private:
    struct Bookmark {
        Ticks time{};
        uint64_t lines = 0;  ///< How many with that time have been listed.
    };
    struct Thread {
        Bookmark* bookmark = nullptr;
        uint64_t lines_to_skip = 0;
        bool is_held = false;  ///< In a call that is still open. What its callbacks do is listed after it.
    };

    std::map<std::pair<WorldRank, uint32_t>, Bookmark> bookmarks_;
    Table<LocationId, Thread> threads_;
    Ticks from_{};
    bool is_live_ = false;
};

}  // namespace commtrail::listing
