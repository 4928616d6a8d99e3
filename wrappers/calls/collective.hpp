// Describes one collective call, and records it in its blocking, nonblocking or persistent form.
#pragma once

#include "wrappers/calls/completion.hpp"

namespace commtrail {

/// Sizes follow a naive exchange between all pairs. A wrapper asks only for the sizes that MPI reads on this rank:
/// the other arguments may hold anything.
class Collective : public event::CollectiveEnd {
public:
    [[gnu::always_inline]] Collective(Call& call, Operation kind, MPI_Comm handle)
        : call_(call), state_(find_comm(handle)), block_sizes_(call.thread().block_sizes) {
        operation = kind;
        block_sizes_.clear();
        if (state_ == nullptr) [[unlikely]]
            return;
        comm = state_->id;
        peers = static_cast<uint64_t>(state_->peers);
    }

    /// Null if the handle is no communicator.
    const CommState* state() const { return state_; }
    int rank() const { return state_ != nullptr ? state_->rank : 0; }
    bool is_inter() const { return state_ != nullptr && state_->is_inter(); }

    void set_root(int given) {
        root = given == MPI_ROOT ? Rank::root_self : given == MPI_PROC_NULL ? Rank::root_this_group : rank_of(given);
        is_root = is_inter() ? given == MPI_ROOT : given == rank();
        has_own_block = given >= 0;
    }
    void set_in_place(const void* buffer) { in_place = buffer == MPI_IN_PLACE; }
    /// The ranks that this one exchanges blocks with. In place, it has nothing to exchange with itself.
    uint64_t partners() const { return peers - (in_place ? 1 : 0); }

    /// Lists the blocks of `ranks` ranks, whose sizes `size_of(rank)` gives, and returns the sum of the partners'.
    Bytes list_blocks(Direction direction, const void* counts, uint64_t ranks, auto&& size_of) {
        Bytes total;
        for (int peer = 0; counts != nullptr && peer < static_cast<int>(ranks); ++peer) {
            const Bytes size = size_of(peer);
            if (size != Bytes{}) list_block(direction, Rank{peer}, size);
            if (!in_place || peer != rank()) total += size;
        }
        return total;
    }
    void list_block(Direction direction, Rank peer, Bytes size) {
        event::BlockSizes* last = block_sizes_.empty() ? nullptr : &block_sizes_.back();
        const bool continues = last != nullptr && last->direction == direction && last->bytes == size &&
                               raw(last->first) + static_cast<int>(last->ranks) == raw(peer);
        if (continues) {
            ++last->ranks;
        } else {
            block_sizes_.push_back({direction, peer, 1, size});
        }
    }

    // The arguments after the communicator tell the forms apart.
    [[gnu::always_inline]] int run(auto& call) {
        begin_blocking();
        const int result = call.forward_unchecked();
        if (result != MPI_SUCCESS) [[unlikely]]
            withdraw_unless_run(result);
        return result;
    }
    int run(auto& call, MPI_Request* request) {
        // A callback may make a collective call of its own meanwhile.
        std::vector<event::BlockSizes> block_sizes = std::exchange(block_sizes_, {});
        const int result = call.forward([&] { begin_nonblocking(request, block_sizes); });
        block_sizes_ = std::move(block_sizes);
        return result;
    }
    int run(auto& call, MPI_Info, MPI_Request* request) {
        auto block_sizes = std::make_unique<std::vector<event::BlockSizes>>(block_sizes_);
        return call.forward([&] {
            Request& made = describe(request);
            made.block_sizes = std::move(block_sizes);
            if (state_ != nullptr) made.collectives = ++state_->entry->collectives;
        });
    }

    void begin_blocking();
    Request& begin_nonblocking(MPI_Request* variable, std::span<const event::BlockSizes> block_sizes = {});

    uint64_t peers = 0;
    bool is_root = false;
    /// In a rooted collective: false in the root's group of an intercommunicator.
    bool has_own_block = false;

private:
    /// The other members count a collective that has run and then failed here.
    void withdraw_unless_run(int error);
    Request& describe(MPI_Request* variable);

    Call& call_;
    CommState* state_;
    std::vector<event::BlockSizes>& block_sizes_;
};

/// The sizes of blocks that have a count each.
inline auto blocks_of(const auto* counts, MPI_Datatype type) {
    return [=](int rank) { return bytes_of(counts[rank], type); };
}
/// And a type each.
inline auto blocks_of(const auto* counts, const MPI_Datatype* types) {
    return
        [=](int rank) { return types != nullptr && counts[rank] > 0 ? bytes_of(counts[rank], types[rank]) : Bytes{}; };
}

}  // namespace commtrail
