// Spells the lines of a listing, as text or as one JSON document with a call on each line.
#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <string>

#include "output/base/output.hpp"
#include "tools/print/calls.hpp"
#include "tools/print/labeller.hpp"

namespace commtrail::listing {

/// One listing, which may be written in several turns and from several openings of its trace.
class LineWriter {
public:
    /// `shows_paths` is for text. JSON always has them.
    LineWriter(Style style, bool shows_paths) : style_(style), shows_paths_(shows_paths) {}

    void write(Output& out, Labeller& words, const Line& line);
    /// Call it after the lines of each opening of the trace, since the next may give its sites other ids.
    void end_turn(Output& out, bool is_last);

private:
    void write_text(Output& out, Labeller& words, const Line& line) const;
    void write_json(Output& out, Labeller& words, const Line& line);
    size_t path_number(const Definitions& definitions, SiteId site);
    void close_json(Output& out);

    Style style_;
    bool shows_paths_;
    bool started_ = false;
    // A path is longer than all the rest of a call, so JSON lists each once, at its end.
    std::map<std::string, size_t> path_numbers_by_json_;
    tsl::robin_map<SiteId, size_t> path_numbers_;
};

}  // namespace commtrail::listing
