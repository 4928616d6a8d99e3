// Spells the lines of a listing, as text or as one JSON document with a call on each line.
#pragma once

#include "output/base/output.hpp"
#include "tools/print/calls.hpp"
#include "tools/print/labeller.hpp"

namespace commtrail::listing {

/// One listing, which may be written in several turns and from several openings of its trace.
class LineWriter {
public:
    explicit LineWriter(Style style) : style_(style) {}

    void write(Output& out, Labeller& words, const Line& line);
    void finish(Output& out) const;

private:
    Style style_;
    bool started_ = false;
};

}  // namespace commtrail::listing
