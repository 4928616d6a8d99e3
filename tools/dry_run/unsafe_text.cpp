// An unsafe cycle as text.
#include <fmt/format.h>

#include <algorithm>

#include "tools/dry_run/unsafe_order.hpp"

namespace commtrail::checking {
namespace {

using Side = UnsafeCycle::Side;
using Kind = UnsafeCycle::Kind;

/// What `next` would have to do for `side` to go on.
std::string need_text(const Definitions& definitions, const Side& side, WorldRank next) {
    const std::string comm = comm_label(definitions, side.comm);
    if (side.kind == Kind::collective) return fmt::format("until rank {} joins the collective on {}", raw(next), comm);
    return fmt::format("until rank {} {} {} with tag {} on {} in {}", raw(next),
                       side.kind == Kind::send ? "receives its" : "sends it", bytes_label(side.bytes),
                       tag_label(definitions, side.tag), comm, call_label(definitions, side.partner));
}

}  // namespace

std::string UnsafeOrder::describe(const UnsafeCycle& cycle) const {
    constexpr size_t most_sides = 6;
    const std::vector<Side>& sides = cycle.sides;
    const bool has_collective = std::any_of(sides.begin(), sides.end(), [](const Side& side) {
        return side.kind == Kind::collective && side.need_not_wait;
    });
    const char* reason = cycle.is_collective ? "does not synchronise a collective"
                         : has_collective    ? "buffers a send or does not synchronise a collective"
                                             : "buffers a send";
    const size_t shown = std::min(sides.size(), most_sides);
    std::string ranks;
    std::string waits;
    for (size_t i = 0; i < shown; ++i) {
        const Side& side = sides[i];
        ranks += fmt::format("{} -> ", raw(side.rank));
        waits += i == 0 ? "It waits "
                        : fmt::format(" Before that, rank {} waits in {} ", raw(side.rank),
                                      call_label(definitions_, side.call));
        waits += need_text(definitions_, side, sides[(i + 1) % sides.size()].rank) + ".";
    }
    if (shown < sides.size()) ranks += fmt::format("({} more) -> ", sides.size() - shown);
    waits.pop_back();
    return fmt::format("works only because MPI {}. Otherwise it is a deadlock, with the cycle {}{}. {}", reason, ranks,
                       raw(sides.front().rank), waits);
}

}  // namespace commtrail::checking
