// The arguments of collectives. Only those that MPI reads on this rank are examined: the others may hold anything.
#pragma once

#include <type_traits>

#include "wrappers/arguments/examiner.hpp"

namespace commtrail::arguments {

/// Who has what to do in a collective with a root.
struct Roles {
    bool is_root = false;
    bool has_own_block = false;
};

[[gnu::always_inline]] inline Roles examine_root(const Examiner& call, const CommState& comm, int root) {
    if (comm.is_inter() && (root == MPI_ROOT || root == MPI_PROC_NULL)) [[unlikely]]
        return {root == MPI_ROOT, false};
    call.rank("root", root, comm.peers);
    return {!comm.is_inter() && root == comm.rank, true};
}

/// A buffer with a block for each of `ranks` ranks. The counts are one for all, or an array; so are the types.
template <typename Counts, typename Types>
[[gnu::always_inline]] inline Data examine_blocks(const Examiner& call, Direction direction, const void* address,
                                                  Counts counts, Types types, int ranks) {
    const bool sends = direction == Direction::send;
    const BufferNames& names = sends ? send_buffer : receive_buffer;
    if constexpr (!std::is_pointer_v<Counts>) {
        const Data data = call.data(names, address, counts, types);
        call.keep_type(direction, data.known);
        return data.times(ranks);
    } else {
        if (ranks == 0) return {};
        call.address(sends ? "sendcounts" : "recvcounts", counts);
        if (counts == nullptr) return {};
        std::remove_cvref_t<decltype(*counts)> bits = 0;
        for (int rank = 0; rank < ranks; ++rank) bits |= counts[rank];
        if (bits < 0) [[unlikely]] {
            const auto* wrong = std::find_if(counts, counts + ranks, [](auto count) { return count < 0; });
            complain(call, sends ? "sendcounts[{1}]" : "recvcounts[{1}]", rule::natural, *wrong, wrong - counts);
        }
        if constexpr (std::is_same_v<Types, MPI_Datatype>) {
            if (bits > 0) call.keep_type(direction, call.datatype(names.type, types));
        }
        return {};
    }
}

[[gnu::always_inline]] inline void require_two_buffers(const Examiner& call, const Data& read, const Data& written) {
    // Types with gaps may interleave at one address, and those with absolute addresses all start at MPI_BOTTOM.
    if (read.address == written.address && read.known != nullptr && written.known != nullptr) [[unlikely]] {
        call.require(!shared_bytes(buffer_of(read), buffer_of(written)), "sendbuf",
                     " = recvbuf, but the buffers must differ; pass MPI_IN_PLACE to use one");
    }
}

[[gnu::always_inline]] inline void forbid_in_place(const Examiner& call, std::string_view name, const void* address) {
    call.require(address != MPI_IN_PLACE, name, " = MPI_IN_PLACE, which this rank may not pass there");
}

template <Form form>
[[gnu::always_inline]] inline void examine_barrier(const Examiner& call, MPI_Comm handle, auto... results) {
    if (call.comm(handle) == nullptr) return;
    call.results(results...);
    if (form == Form::nonblocking) call.use<form>({}, {});
}

template <Form form>
[[gnu::always_inline]] inline void examine_bcast(const Examiner& call, const void* address, int64_t count,
                                                 MPI_Datatype type, int root, MPI_Comm handle, auto... results) {
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    const Roles roles = examine_root(call, *comm, root);
    const Data data = roles.is_root || roles.has_own_block ? call.data(only_buffer, address, count, type) : Data{};
    call.keep_type(Direction::send, data.known);
    call.results(results...);
    call.use<form>(roles.is_root ? data : Data{}, roles.is_root ? Data{} : data);
}

/// A gather, in which the rank's own block goes in the direction `own_way`, or a scatter.
template <Form form, Direction own_way>
[[gnu::always_inline]] inline void examine_rooted(const Examiner& call, const void* own, int64_t count,
                                                  MPI_Datatype type, const void* all, auto counts,
                                                  MPI_Datatype block_type, int root, MPI_Comm handle, auto... results) {
    constexpr bool gathers = own_way == Direction::send;
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    const Roles roles = examine_root(call, *comm, root);
    Data own_block;
    Data blocks;
    if (roles.has_own_block && own != MPI_IN_PLACE) own_block = examine_blocks(call, own_way, own, count, type, 1);
    if (roles.is_root) {
        forbid_in_place(call, gathers ? "recvbuf" : "sendbuf", all);
        blocks =
            examine_blocks(call, gathers ? Direction::receive : Direction::send, all, counts, block_type, comm->peers);
        require_two_buffers(call, own_block, blocks);
    } else if (roles.has_own_block) {
        forbid_in_place(call, gathers ? "sendbuf" : "recvbuf", own);
    }
    call.results(results...);
    call.use<form>(gathers ? own_block : blocks, gathers ? blocks : own_block);
}

template <Form form>
[[gnu::always_inline]] inline void examine_gatherv(const Examiner& call, const void* own, int64_t count,
                                                   MPI_Datatype type, const void* all, auto counts, auto /*places*/,
                                                   auto... rest) {
    examine_rooted<form, Direction::send>(call, own, count, type, all, counts, rest...);
}

template <Form form>
[[gnu::always_inline]] inline void examine_scatter(const Examiner& call, const void* all, auto counts,
                                                   MPI_Datatype block_type, const void* own, int64_t count,
                                                   MPI_Datatype type, auto... rest) {
    examine_rooted<form, Direction::receive>(call, own, count, type, all, counts, block_type, rest...);
}

template <Form form>
[[gnu::always_inline]] inline void examine_scatterv(const Examiner& call, const void* all, auto counts, auto /*places*/,
                                                    auto... rest) {
    examine_scatter<form>(call, all, counts, rest...);
}

/// Whether each peer gets the same block or one of its own, and who the peers are.
struct Exchange {
    bool has_block_for_each = false;
    bool among_neighbours = false;
};

template <Form form, Exchange exchange>
[[gnu::always_inline]] inline void examine_exchange(const Examiner& call, const void* from, auto counts, auto types,
                                                    const void* into, auto rooms, auto room_types, MPI_Comm handle,
                                                    auto... results) {
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    const int sources = exchange.among_neighbours ? static_cast<int>(comm->sources.size()) : comm->peers;
    const int destinations = exchange.among_neighbours ? static_cast<int>(comm->destinations.size()) : comm->peers;
    Data sent;
    Data received;
    if (from != MPI_IN_PLACE && destinations != 0)
        sent =
            examine_blocks(call, Direction::send, from, counts, types, exchange.has_block_for_each ? destinations : 1);
    forbid_in_place(call, "recvbuf", into);
    if (sources != 0) received = examine_blocks(call, Direction::receive, into, rooms, room_types, sources);
    call.results(results...);
    // The block of a neighbour that is MPI_PROC_NULL is not used.
    if (exchange.among_neighbours) return call.use<form>({}, {});
    require_two_buffers(call, sent, received);
    call.use<form>(sent, received);
}

template <Form form, bool among_neighbours>
[[gnu::always_inline]] inline void examine_allgatherv(const Examiner& call, const void* from, int64_t count,
                                                      MPI_Datatype type, const void* into, auto rooms, auto /*places*/,
                                                      auto... rest) {
    examine_exchange<form, Exchange{false, among_neighbours}>(call, from, count, type, into, rooms, rest...);
}

/// Also the w form.
template <Form form, bool among_neighbours>
[[gnu::always_inline]] inline void examine_alltoallv(const Examiner& call, const void* from, auto counts,
                                                     auto /*places*/, auto types, const void* into, auto rooms,
                                                     auto /*room_places*/, auto... rest) {
    examine_exchange<form, Exchange{true, among_neighbours}>(call, from, counts, types, into, rooms, rest...);
}

/// A reduction, in which this rank `gives` data and `takes` a result of the same length.
template <Form form>
[[gnu::always_inline]] inline void examine_reduced(const Examiner& call, const void* from, const void* into,
                                                   int64_t count, MPI_Datatype type, MPI_Op op, bool gives,
                                                   bool takes) {
    static constexpr BufferNames given{"sendbuf", "count", "datatype"};
    static constexpr BufferNames taken{"recvbuf", "count", "datatype"};
    Data sent = call.elements(given, count, type);
    Data received = sent;
    sent.address = from;
    received.address = into;
    call.keep_type(Direction::send, sent.known);
    call.keep_reduction(op, sent.known, false);
    if (!gives || from == MPI_IN_PLACE) sent.known = nullptr;
    if (!takes) received.known = nullptr;
    if (takes) forbid_in_place(call, "recvbuf", into);
    if (from == nullptr && sent.known != nullptr) [[unlikely]]
        examine_null_buffer(call, given, count, type, *sent.known);
    if (into == nullptr && received.known != nullptr) [[unlikely]]
        examine_null_buffer(call, taken, count, type, *received.known);
    require_two_buffers(call, sent, received);
    call.use<form>(sent, received);
}

template <Form form>
[[gnu::always_inline]] inline void examine_reduce(const Examiner& call, const void* from, const void* into,
                                                  int64_t count, MPI_Datatype type, MPI_Op op, int root,
                                                  MPI_Comm handle, auto... results) {
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    const Roles roles = examine_root(call, *comm, root);
    call.results(results...);
    if (!roles.is_root && !roles.has_own_block) return call.use<form>({}, {});
    if (!roles.is_root) forbid_in_place(call, "sendbuf", from);
    examine_reduced<form>(call, from, into, count, type, op, roles.has_own_block, roles.is_root);
}

/// Also the scans. Rank 0 gets nothing from an `exclusive` one.
template <Form form, bool exclusive>
[[gnu::always_inline]] inline void examine_allreduce(const Examiner& call, const void* from, const void* into,
                                                     int64_t count, MPI_Datatype type, MPI_Op op, MPI_Comm handle,
                                                     auto... results) {
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    call.results(results...);
    examine_reduced<form>(call, from, into, count, type, op, true, !exclusive || comm->rank != 0);
}

/// The counts are one for all, or an array.
template <Form form, typename Counts>
[[gnu::always_inline]] inline void examine_reduce_scatter(const Examiner& call, const void* from, const void* into,
                                                          Counts counts, MPI_Datatype type, MPI_Op op, MPI_Comm handle,
                                                          auto... results) {
    const CommState* comm = call.comm(handle);
    if (comm == nullptr) return;
    call.results(results...);
    if constexpr (std::is_pointer_v<Counts>) {
        examine_blocks(call, Direction::receive, into, counts, type, comm->size);
        examine_reduced<form>(call, from, into, counts != nullptr ? std::max<int64_t>(counts[comm->rank], 0) : 0, type,
                              op, true, true);
    } else {
        examine_reduced<form>(call, from, into, counts, type, op, true, true);
    }
}

}  // namespace commtrail::arguments
