// Finds the annotated region that a thread is in, which may have begun long before the events that `status` reads.
#pragma once

#include <optional>

#include "output/journal/placed_journal.hpp"

namespace commtrail {

/// The innermost open region, or `RegionId::none`. It reads the thread's blocks from the last one backwards, and gives
/// no answer at one that is missing, or after about `most_bytes`.
std::optional<RegionId> open_region(const journal::PlacedJournal& process, const journal::Files& files, uint32_t thread,
                                    uint64_t most_bytes);

}  // namespace commtrail
