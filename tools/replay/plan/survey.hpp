// Decides which steps of a paired script are replayed, and finds what must be ready for them.
#pragma once

#include <bit>

#include "tools/replay/plan/input.hpp"

namespace commtrail::replay {

/// Communicators beyond this number share the windows of the RMA transport.
inline constexpr uint32_t most_mailbox_windows = 64;
inline uint32_t mailbox_window(CommId comm) { return raw(comm) % most_mailbox_windows; }

/// Buffers are kept by the power of two that holds them.
inline size_t buffer_class(Bytes bytes) { return std::bit_width(std::max<uint64_t>(bytes.value, 64) - 1); }
struct Buffers {
    uint64_t count = 0;  ///< The most that are in use at once.
    Bytes largest{};
};

struct Neighbours {
    std::vector<int> sources;
    std::vector<int> destinations;
};

/// The vectors are indexed by id, and are the same on all ranks.
struct Needs {
    CommId world = CommId::none;
    std::vector<int64_t> made_early;    ///< The communicators that some rank uses where the trace has not made them.
    std::vector<int64_t> has_topology;  ///< Those with neighbourhood collectives.
    std::vector<int64_t> window_bytes;  ///< The largest transfer on each window.
    std::map<CommId, Neighbours> neighbours;
    /// The largest message to or from each rank, for each mailbox window.
    std::map<std::pair<uint32_t, WorldRank>, Bytes> mailboxes;
    std::array<Buffers, 65> buffers{};  ///< By class.
    Bytes buffered{};                   ///< Room for MPI_Bsend.
    bool has_threads = false;           ///< On any rank.
};

struct Limits {
    SizeScale scale;
    Tag largest_tag = Tag::none;
    Bytes memory{};
};

/// Collective. Throws a Refusal if the script asks for more than this MPI or this machine can do.
Needs survey(ReplayTeam& team, const Input& input, const Limits& limits, Script& script);

}  // namespace commtrail::replay
