// One-sided mailboxes: for each window and pair of ranks, a ring of slots at either end.
//
// The sender puts fragments into the other's slots, flushes, and only then raises the other's count of ready slots.
// The receiver copies them out and raises the sender's count of acknowledged ones, which lets it use them again.
#pragma once

#include "tools/replay/plan/survey.hpp"
#include "tools/replay/play/mpi.hpp"

namespace commtrail::replay {

/// Heads each slot.
struct Fragment {
    uint64_t serial = 0;  ///< The index of the sender's step.
    uint64_t total = 0;
    uint64_t offset = 0;
    uint32_t length = 0;
    bool synchronous = false;  ///< The sender waits for a receipt.
    bool is_receipt = false;   ///< For the message `serial` that went the other way.
};

/// One thread sends, and one other receives.
class Mailbox {
public:
    Mailbox(WorldRank peer, Bytes largest_message);

    /// What it takes of the window. At most about 256 KiB.
    MPI_Aint size() const;
    void place(MPI_Win window, std::byte* own, MPI_Aint at_peer);

    bool has_free_slot() const;
    /// Puts the next fragment of `message`, which stays in use until `publish`, and advances `fragment.offset`.
    void put(Fragment& fragment, const std::byte* message);
    void publish();

    /// Null if none is ready. The data follows the header, and both are valid until `take`.
    const Fragment* peek() const;
    void take() { ++taken_; }
    void acknowledge();

private:
    /// The owner polls the counts with plain loads, and only a single byte is never seen half-written. They wrap
    /// around, and no ring has as many slots.
    using Count = uint8_t;
    static constexpr MPI_Aint ready_at = 0, acknowledged_at = 64, slots_at = 128;

    Count count_at(MPI_Aint offset) const;
    void raise(MPI_Aint offset, uint64_t total) const;
    MPI_Aint slot_offset(uint64_t number) const {
        return slots_at + static_cast<MPI_Aint>(number % slots_ * slot_bytes_);
    }

    WorldRank peer_;
    uint64_t slot_bytes_;
    uint64_t slots_;
    MPI_Win window_ = MPI_WIN_NULL;
    std::byte* own_ = nullptr;
    MPI_Aint at_peer_ = 0;
    std::vector<Fragment> headers_;  ///< What is being put, by slot.
    uint64_t put_ = 0;
    uint64_t published_ = 0;
    uint64_t taken_ = 0;
    uint64_t acknowledged_ = 0;
};

/// All mailboxes of a rank, in windows that stay locked.
class MailboxWindows {
public:
    /// Collective.
    MailboxWindows(ReplayTeam& team, const Needs& needs);
    /// Collective.
    void free();

    /// An index into `mailboxes`.
    size_t find(CommId comm, WorldRank peer) const { return index_.at({mailbox_window(comm), peer}); }
    /// Makes what others have written visible.
    void synchronise() const;

    std::vector<Mailbox> mailboxes;

private:
    std::map<std::pair<uint32_t, WorldRank>, size_t> index_;
    std::vector<MPI_Win> windows_;
};

}  // namespace commtrail::replay
