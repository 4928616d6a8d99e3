// Conversion at the end of a job, by all its ranks at once.
#pragma once

#include <optional>

#include "output/folder/folder.hpp"
#include "output/journal/files.hpp"
#include "output/journal/local_definitions.hpp"
#include "output/team/team.hpp"

namespace commtrail {

/// What is written, and by whom. Only the path of the folder may differ between ranks.
struct Delivery {
    TraceFolder folder;
    bool packs = false;
    /// How many ranks write for the others, 0 meaning one for each node. Without it, each writes for itself.
    std::optional<size_t> collectors;
    std::optional<uint64_t> reserve;
    /// The name under which the job has claimed the folder. Empty if it could not.
    std::string claimed_as{};
};

struct Finalization {
    bool succeeded = false;
    std::string message;  ///< For the user, on the root only: the summary, or what went wrong.
};

/// Each rank passes its own journal, and its identity, which a journal that has stopped lacks the end of. A failure on
/// any rank reaches all, and leaves every journal in place. The root must reach the trace folder.
Finalization finalize_trace(Team& team, const journal::Files& own, const journal::Identity& identity,
                            const Delivery& delivery);

}  // namespace commtrail
