// The collectives. `form` is what follows the communicator: nothing, a request, or an info and a request.
#include "wrappers/calls/collective.hpp"
#include "wrappers/calls/families.hpp"

namespace commtrail {
namespace {

constexpr auto barrier = [](auto& call, MPI_Comm comm, auto... form) {
    return Collective(call, Operation::barrier, comm).run(call, form...);
};

constexpr auto bcast = [](auto& call, void*, auto count, MPI_Datatype type, int root, MPI_Comm comm, auto... form) {
    Collective all(call, Operation::bcast, comm);
    all.set_root(root);
    if (all.is_root) all.sent = bytes_of(count, type) * all.peers;
    if (all.has_own_block) all.received = bytes_of(count, type);
    return all.run(call, form...);
};

/// Sets the sizes of a gather or scatter: the rank's own block goes one way, and the root's `blocks()` the other.
void size_rooted(Collective& all, int root, const void* own, int64_t count, MPI_Datatype type, Bytes& own_way,
                 Bytes& other_way, auto&& blocks) {
    all.set_root(root);
    all.set_in_place(own);
    if (all.has_own_block && !all.in_place) own_way = bytes_of(count, type);
    if (all.is_root) other_way = blocks();
}

constexpr auto gather = [](auto& call, const void* own, auto count, MPI_Datatype type, void*, auto block,
                           MPI_Datatype block_type, int root, MPI_Comm comm, auto... form) {
    Collective all(call, Operation::gather, comm);
    size_rooted(all, root, own, count, type, all.sent, all.received,
                [&] { return bytes_of(block, block_type) * all.partners(); });
    return all.run(call, form...);
};

constexpr auto gatherv = [](auto& call, const void* own, auto count, MPI_Datatype type, void*, auto blocks, auto,
                            MPI_Datatype block_type, int root, MPI_Comm comm, auto... form) {
    Collective all(call, Operation::gatherv, comm);
    size_rooted(all, root, own, count, type, all.sent, all.received,
                [&] { return all.list_blocks(Direction::receive, blocks, all.peers, blocks_of(blocks, block_type)); });
    return all.run(call, form...);
};

constexpr auto scatter = [](auto& call, const void*, auto block, MPI_Datatype block_type, void* own, auto count,
                            MPI_Datatype type, int root, MPI_Comm comm, auto... form) {
    Collective all(call, Operation::scatter, comm);
    size_rooted(all, root, own, count, type, all.received, all.sent,
                [&] { return bytes_of(block, block_type) * all.partners(); });
    return all.run(call, form...);
};

constexpr auto scatterv = [](auto& call, const void*, auto blocks, auto, MPI_Datatype block_type, void* own, auto count,
                             MPI_Datatype type, int root, MPI_Comm comm, auto... form) {
    Collective all(call, Operation::scatterv, comm);
    size_rooted(all, root, own, count, type, all.received, all.sent,
                [&] { return all.list_blocks(Direction::send, blocks, all.peers, blocks_of(blocks, block_type)); });
    return all.run(call, form...);
};

constexpr auto reduce = [](auto& call, const void* own, void*, auto count, MPI_Datatype type, MPI_Op, int root,
                           MPI_Comm comm, auto... form) {
    Collective all(call, Operation::reduce, comm);
    size_rooted(all, root, own, count, type, all.sent, all.received,
                [&] { return bytes_of(count, type) * all.partners(); });
    return all.run(call, form...);
};

template <Operation operation>
constexpr auto equal_blocks = [](auto& call, const void* own, auto count, MPI_Datatype type, void*, auto block,
                                 MPI_Datatype block_type, MPI_Comm comm, auto... form) {
    Collective all(call, operation, comm);
    all.set_in_place(own);
    all.received = bytes_of(block, block_type) * all.partners();
    all.sent = all.in_place ? all.received : bytes_of(count, type) * all.peers;
    return all.run(call, form...);
};

constexpr auto allgatherv = [](auto& call, const void* own, auto count, MPI_Datatype type, void*, auto blocks, auto,
                               MPI_Datatype block_type, MPI_Comm comm, auto... form) {
    Collective all(call, Operation::allgatherv, comm);
    all.set_in_place(own);
    all.received = all.list_blocks(Direction::receive, blocks, all.peers, blocks_of(blocks, block_type));
    if (blocks != nullptr)
        all.sent = (all.in_place ? bytes_of(blocks[all.rank()], block_type) : bytes_of(count, type)) * all.partners();
    return all.run(call, form...);
};

/// The types are one for all blocks, or an array.
template <Operation operation>
constexpr auto varied_blocks = [](auto& call, const void* own, auto counts, auto, auto types, void*, auto blocks, auto,
                                  auto block_types, MPI_Comm comm, auto... form) {
    Collective all(call, operation, comm);
    all.set_in_place(own);
    if (!all.in_place) all.sent = all.list_blocks(Direction::send, counts, all.peers, blocks_of(counts, types));
    all.received = all.list_blocks(Direction::receive, blocks, all.peers, blocks_of(blocks, block_types));
    if (all.in_place) all.sent = all.received;
    return all.run(call, form...);
};

constexpr auto allreduce = [](auto& call, const void* own, void*, auto count, MPI_Datatype type, MPI_Op, MPI_Comm comm,
                              auto... form) {
    Collective all(call, Operation::allreduce, comm);
    all.set_in_place(own);
    all.sent = all.received = bytes_of(count, type) * all.partners();
    return all.run(call, form...);
};

/// A reduction is scattered over the local group, of an intercommunicator too.
void count_local_group(Collective& all) {
    if (all.is_inter()) all.peers = static_cast<uint64_t>(all.state()->size);
}

constexpr auto reduce_scatter = [](auto& call, const void* own, void*, auto blocks, MPI_Datatype type, MPI_Op,
                                   MPI_Comm comm, auto... form) {
    Collective all(call, Operation::reduce_scatter, comm);
    all.set_in_place(own);
    if (blocks != nullptr) all.received = bytes_of(blocks[all.rank()], type) * all.partners();
    count_local_group(all);
    all.sent = all.list_blocks(Direction::send, blocks, all.peers, blocks_of(blocks, type));
    return all.run(call, form...);
};

constexpr auto reduce_scatter_block = [](auto& call, const void* own, void*, auto block, MPI_Datatype type, MPI_Op,
                                         MPI_Comm comm, auto... form) {
    Collective all(call, Operation::reduce_scatter_block, comm);
    all.set_in_place(own);
    count_local_group(all);
    all.sent = all.received = bytes_of(block, type) * all.partners();
    return all.run(call, form...);
};

template <Operation operation>
constexpr auto prefix =
    [](auto& call, const void* own, void*, auto count, MPI_Datatype type, MPI_Op, MPI_Comm comm, auto... form) {
        Collective all(call, operation, comm);
        all.set_in_place(own);
        const uint64_t self = operation == Operation::scan && !all.in_place ? 1 : 0;
        const auto before = static_cast<uint64_t>(all.rank());
        all.sent = bytes_of(count, type) * (all.peers - before - 1 + self);
        all.received = bytes_of(count, type) * (before + self);
        return all.run(call, form...);
    };

}  // namespace

void bind_collectives(void** wrappers) { COMMTRAIL_ROWS_collectives(COMMTRAIL_BIND) }

}  // namespace commtrail
