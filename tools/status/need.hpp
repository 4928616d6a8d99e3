// One thing that a call waits for.
#pragma once

#include "output/journal/placed_journal.hpp"
#include "output/mpi/collective_rules.hpp"

namespace commtrail {

struct Need {
    enum class Kind : uint8_t { receive, send, collective, finalize, unknown };

    Kind kind = Kind::unknown;
    CommId comm = CommId::none;
    Rank peer = Rank::none;  ///< Or the root.
    Tag tag = Tag::none;
    bool may_buffer = false;  ///< A send that MPI has most likely not waited with.

    // Of a collective.
    CollectiveSignature signature{};
    bool blocks = false;
    RequiredParticipants required = RequiredParticipants::unknown;
    uint64_t number = 0;  ///< On its communicator; 0 where unknown.
};

/// What an open request waits for.
Need need_of(const journal::OpenHandle& request, const journal::PlacedJournal& process, const Definitions& definitions);
/// The same for the blocking collective that a thread of `process` is in.
Need need_of(const event::Awaited& call, const journal::PlacedJournal& process, const Definitions& definitions);

}  // namespace commtrail
