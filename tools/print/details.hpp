// What happened inside a call, in words or as JSON.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "output/base/output.hpp"
#include "tools/print/labeller.hpp"

namespace commtrail::listing {

/// ` to 1 tag 7 4 KiB on solvers; from 2 ...`, or nothing. Peers are given as world ranks.
void write_details_as_text(Output& out, Labeller& words, WorldRank rank, std::span<const Event> events);
/// The members `site`, `polls` and `unfinished` where they apply, each after a comma.
void write_call_as_json(Output& out, Labeller& words, const event::Enter& call, bool unfinished);
/// `[{"type":"send","to":1,...},...]`
void write_details_as_json(Output& out, Labeller& words, WorldRank rank, std::span<const Event> events);

/// The JSON of an event, taken apart so that it compresses well: `text` has a 0 in the place of each of `numbers`.
struct Shape {
    /// A number beyond this would lose digits in JavaScript. It stays in the text, as a string.
    static constexpr uint64_t largest = uint64_t{1} << 50;

    std::string text{};
    std::vector<int64_t> numbers{};
};
/// False for an event that `print` does not show. `words` must have the style of JSON.
bool find_shape(Shape& shape, Labeller& words, WorldRank rank, const Event& event);

}  // namespace commtrail::listing
