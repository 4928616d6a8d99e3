// The collectives between the neighbours of a topology.
#include "wrappers/calls/collective.hpp"
#include "wrappers/calls/families.hpp"

namespace commtrail {
namespace {

/// `size_of(i)` is the block of the i-th neighbour. The edge of a grid has none.
Bytes list_neighbours(Collective& all, Direction direction, const std::vector<int>& neighbours, auto&& size_of) {
    Bytes total;
    for (size_t i = 0; i < neighbours.size(); ++i) {
        if (neighbours[i] == MPI_PROC_NULL) continue;
        const Bytes size = size_of(static_cast<int>(i));
        all.list_block(direction, Rank{neighbours[i]}, size);
        total += size;
    }
    return total;
}

int exchange(auto& call, Operation operation, MPI_Comm comm, auto&& sent, auto&& received, auto... form) {
    Collective all(call, operation, comm);
    all.neighbourhood = true;
    if (all.state() != nullptr) {
        all.sent = list_neighbours(all, Direction::send, all.state()->destinations, sent);
        all.received = list_neighbours(all, Direction::receive, all.state()->sources, received);
    }
    return all.run(call, form...);
}

auto each_of(int64_t count, MPI_Datatype type) {
    return [=](int) { return bytes_of(count, type); };
}

auto listed(const auto* counts, auto types) {
    return [=](int index) { return counts != nullptr ? blocks_of(counts, types)(index) : Bytes{}; };
}

template <Operation operation>
constexpr auto equal_blocks = [](auto& call, const void*, auto count, MPI_Datatype type, void*, auto block,
                                 MPI_Datatype block_type, MPI_Comm comm, auto... form) {
    return exchange(call, operation, comm, each_of(count, type), each_of(block, block_type), form...);
};

constexpr auto allgatherv = [](auto& call, const void*, auto count, MPI_Datatype type, void*, auto blocks, auto,
                               MPI_Datatype block_type, MPI_Comm comm, auto... form) {
    return exchange(call, Operation::allgatherv, comm, each_of(count, type), listed(blocks, block_type), form...);
};

template <Operation operation>
constexpr auto varied_blocks = [](auto& call, const void*, auto counts, auto, auto types, void*, auto blocks, auto,
                                  auto block_types, MPI_Comm comm, auto... form) {
    return exchange(call, operation, comm, listed(counts, types), listed(blocks, block_types), form...);
};

}  // namespace

void bind_neighbourhood(void** wrappers) { COMMTRAIL_ROWS_neighbourhood(COMMTRAIL_BIND) }

}  // namespace commtrail
