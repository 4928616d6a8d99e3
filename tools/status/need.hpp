// One thing that a call waits for.
#pragma once

#include "output/journal/placed_journal.hpp"
#include "output/mpi/collective_rules.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail {

/// A communicator, window or file, by its id in the trace. Each has its own order of collectives.
struct Object {
    journal::OpenHandle::Kind kind = journal::OpenHandle::Kind::unused;
    uint32_t id = 0;

    friend auto operator<=>(const Object&, const Object&) = default;
};

struct Need {
    enum class Kind : uint8_t {
        receive,
        send,
        collective,
        finalize,
        lock,
        post_for_start,     ///< In MPI_Win_start, whose group is not known yet.
        post_for_complete,  ///< In MPI_Win_complete.
        complete,           ///< In MPI_Win_wait or MPI_Win_test.
        unknown,
    };

    Kind kind = Kind::unknown;
    CommId comm = CommId::none;
    Rank peer = Rank::none;  ///< Or the root, or the target.
    Tag tag = Tag::none;
    bool may_buffer = false;  ///< A send that MPI has most likely not waited with.
    Ticks sent_at{};          ///< 0 where unknown.
    Object object{};          ///< Of all but messages.

    // Of a lock.
    bool exclusive = false;
    bool is_deferred = false;  ///< The lock call has returned, but MPI may take the lock only now.

    // Of a collective.
    CollectiveSignature signature{};
    bool blocks = false;
    RequiredParticipants required = RequiredParticipants::unknown;
    uint64_t number = 0;  ///< On its object; 0 where unknown. A persistent one has that of its creation.
    uint64_t starts = 0;  ///< How often a persistent one has been started.
};

/// What `entry` belongs to: its window or file, or else its communicator.
Object object_of(const journal::OpenHandle& entry, const journal::PlacedJournal& process);

/// What an open request waits for.
Need need_of(const journal::OpenHandle& request, const journal::PlacedJournal& process, const Definitions& definitions);
/// The same for the blocking collective that a thread of `process` is in.
Need need_of(const event::Awaited& call, const journal::PlacedJournal& process, const Definitions& definitions);
/// The same for a call that shows an `OpenHandle::subject`. Empty if `handle` is that of a request.
std::optional<Need> need_of_subject(uint64_t handle, FunctionKind function, const journal::PlacedJournal& process,
                                    const Definitions& definitions);
Need lock_need(const event::RmaLock& lock, const Definitions& definitions);

}  // namespace commtrail
