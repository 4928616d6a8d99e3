#include "tools/replay/play/mailbox.hpp"

#include <atomic>

namespace commtrail::replay {
namespace {

constexpr uint64_t largest_fragment = 64 << 10;
constexpr uint64_t ring_bytes = 256 << 10;

}  // namespace

Mailbox::Mailbox(WorldRank peer, Bytes largest_message)
    : peer_(peer),
      slot_bytes_((sizeof(Fragment) + std::min(largest_message.value, largest_fragment) + 63) / 64 * 64),
      slots_(std::clamp<uint64_t>(ring_bytes / slot_bytes_, 4, 64)),
      headers_(slots_) {}

MPI_Aint Mailbox::size() const { return slots_at + static_cast<MPI_Aint>(slots_ * slot_bytes_); }

void Mailbox::place(MPI_Win window, std::byte* own, MPI_Aint at_peer) {
    window_ = window;
    own_ = own;
    at_peer_ = at_peer;
    std::memset(own, 0, static_cast<size_t>(size()));
}

bool Mailbox::has_free_slot() const { return static_cast<Count>(put_ - count_at(acknowledged_at)) < slots_; }

void Mailbox::put(Fragment& fragment, const std::byte* message) {
    fragment.length = static_cast<uint32_t>(std::min(fragment.total - fragment.offset, slot_bytes_ - sizeof(Fragment)));
    const Fragment& header = headers_[put_ % slots_] = fragment;
    const MPI_Aint slot = at_peer_ + slot_offset(put_++);
    constexpr int header_bytes = sizeof(Fragment);
    check(MPI_Put(&header, header_bytes, MPI_BYTE, raw(peer_), slot, header_bytes, MPI_BYTE, window_));
    if (const auto length = static_cast<int>(fragment.length); length > 0) {
        check(MPI_Put(message + fragment.offset, length, MPI_BYTE, raw(peer_), slot + header_bytes, length, MPI_BYTE,
                      window_));
    }
    fragment.offset += fragment.length;
}

void Mailbox::publish() {
    if (published_ == put_) return;
    // MPI does not order puts, so the data must have arrived before the count leaves.
    check(MPI_Win_flush(raw(peer_), window_));
    raise(ready_at, published_ = put_);
}

const Fragment* Mailbox::peek() const {
    if (static_cast<Count>(taken_) == count_at(ready_at)) return nullptr;
    // In a window with separate copies, the count may have become visible without the data.
    check(COMMTRAIL_UNTRACED(MPI_Win_sync)(window_));
    return reinterpret_cast<const Fragment*>(own_ + slot_offset(taken_));
}

void Mailbox::acknowledge() {
    if (acknowledged_ != taken_) raise(acknowledged_at, acknowledged_ = taken_);
}

Mailbox::Count Mailbox::count_at(MPI_Aint offset) const {
    return std::atomic_ref(*reinterpret_cast<Count*>(own_ + offset)).load(std::memory_order_acquire);
}

void Mailbox::raise(MPI_Aint offset, uint64_t total) const {
    const auto count = static_cast<Count>(total);
    check(MPI_Accumulate(&count, 1, MPI_UINT8_T, raw(peer_), at_peer_ + offset, 1, MPI_UINT8_T, MPI_REPLACE, window_));
    check(MPI_Win_flush(raw(peer_), window_));
}

MailboxWindows::MailboxWindows(ReplayTeam& team, const Needs& needs) {
    struct Address {
        uint32_t window;
        WorldRank owner;
        MPI_Aint offset;
    };
    std::vector<int64_t> sizes(most_mailbox_windows);
    std::vector<MPI_Aint> offsets;
    std::vector<std::vector<Address>> addresses(team.size());
    for (const auto& [key, largest] : needs.mailboxes) {
        const auto [window, peer] = key;
        index_[key] = mailboxes.size();
        offsets.push_back(sizes[window]);
        addresses[static_cast<size_t>(raw(peer))].push_back({window, team.rank(), sizes[window]});
        sizes[window] += mailboxes.emplace_back(peer, largest).size();
    }
    const std::vector<Address> at_peers = team.exchange(addresses);
    std::vector<int64_t> used = sizes;
    team.combine(ReplayTeam::Combine::most, used);
    for (uint32_t number = 0; number < most_mailbox_windows; ++number) {
        if (used[number] == 0) continue;
        std::byte* base = nullptr;
        MPI_Win& window = windows_.emplace_back();
        check(MPI_Win_allocate(sizes[number], 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window));
        check(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
        check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window));
        for (const Address& address : at_peers) {
            if (address.window != number) continue;
            const size_t index = index_.at({number, address.owner});
            mailboxes[index].place(window, base + offsets[index], address.offset);
        }
    }
    synchronise();
    team.barrier();
}

void MailboxWindows::free() {
    for (MPI_Win& window : windows_) {
        check(MPI_Win_unlock_all(window));
        check(MPI_Win_free(&window));
    }
}

void MailboxWindows::synchronise() const {
    for (MPI_Win window : windows_) check(COMMTRAIL_UNTRACED(MPI_Win_sync)(window));
}

}  // namespace commtrail::replay
