// What happened inside a call, in words or as JSON.
#pragma once

#include <span>

#include "output/base/output.hpp"
#include "tools/print/labeller.hpp"

namespace commtrail::listing {

/// ` to 1 tag 7 4 KiB on solvers; from 2 ...`, or nothing. Peers are given as world ranks.
void write_details_as_text(Output& out, Labeller& words, WorldRank rank, std::span<const Event> events);
/// The members `site`, `polls` and `unfinished` where they apply, each after a comma.
void write_call_as_json(Output& out, Labeller& words, const event::Enter& call, bool unfinished);
/// `[{"type":"send","to":1,...},...]`
void write_details_as_json(Output& out, Labeller& words, WorldRank rank, std::span<const Event> events);

}  // namespace commtrail::listing
