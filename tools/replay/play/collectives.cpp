#include "tools/replay/play/collectives.hpp"

#include <numeric>

#include "output/base/error.hpp"
#include "tools/replay/play/mpi.hpp"

namespace commtrail::replay {
namespace {

/// The arguments that the collectives share, and the choice between a function and its nonblocking form.
struct Arguments {
    Request& request;
    MPI_Comm comm;
    const void* from;
    void* into;

    template <typename Blocking, typename Starting, typename... Rest>
    void call(Blocking* blocking, Starting* starting, Rest... rest) const {
        check_transfer(request.step.blocks() ? blocking(rest..., comm) : starting(rest..., comm, &request.handle));
    }
};

void among_neighbours(const Arguments& on) {
    const Blocks& out = on.request.layout->sent;
    const Blocks& in = on.request.layout->received;
    const auto block = [](const Blocks& all) { return *std::max_element(all.counts.begin(), all.counts.end()); };
    switch (on.request.step.operation) {
        case Operation::allgather:
            return on.call(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, on.from, block(out), MPI_BYTE, on.into,
                           block(in), MPI_BYTE);
        case Operation::allgatherv:
            return on.call(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, on.from, block(out), MPI_BYTE, on.into,
                           in.counts.data(), in.offsets.data(), MPI_BYTE);
        case Operation::alltoall:
            return on.call(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, on.from, block(out), MPI_BYTE, on.into,
                           block(in), MPI_BYTE);
        case Operation::alltoallw:
            return on.call(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, on.from, out.counts.data(),
                           out.wide_offsets.data(), out.types.data(), on.into, in.counts.data(), in.wide_offsets.data(),
                           in.types.data());
        default:
            return on.call(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, on.from, out.counts.data(),
                           out.offsets.data(), MPI_BYTE, on.into, in.counts.data(), in.offsets.data(), MPI_BYTE);
    }
}

void reduce_scatter(const Arguments& on, bool may_be_doubles) {
    std::vector<int>& counts = on.request.layout->sent.counts;
    const bool in_words =
        may_be_doubles && std::all_of(counts.begin(), counts.end(), [](int count) { return count % 8 == 0; });
    for (int& count : counts) count /= in_words ? 8 : 1;
    on.call(MPI_Reduce_scatter, MPI_Ireduce_scatter, on.from, on.into, counts.data(),
            in_words ? MPI_DOUBLE : MPI_UINT8_T, MPI_SUM);
}

/// Puts the blocks one after another.
void place(const Step& step, Blocks& blocks) {
    const std::vector<int>& counts = blocks.counts;
    blocks.offsets.resize(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), blocks.offsets.begin(), 0);
    blocks.bytes = std::max(blocks.bytes, Bytes{static_cast<uint64_t>(blocks.offsets.back() + counts.back())});
    if (step.neighbourhood && !is_irregular(step.operation)) {
        blocks.bytes.value = counts.size() * static_cast<uint64_t>(*std::max_element(counts.begin(), counts.end()));
    }
    if (step.operation != Operation::alltoallw) return;
    blocks.wide_offsets.assign(blocks.offsets.begin(), blocks.offsets.end());
    blocks.types.assign(counts.size(), MPI_BYTE);
}

}  // namespace

Request* Collectives::prepare(const Step& step, RequestPool& pool) {
    if (layout_ == nullptr) layout_ = std::make_unique<Layout>();
    auto& [sent, received] = *layout_;
    const Membership& membership = comms_.membership(step.comm);
    const SizeScale scale = scale_for(step.operation, membership, scale_);
    const auto [blocks_sent, blocks_received] = blocks_held(step.operation, step.peer, membership);
    sent.bytes = scale(step.bytes) * blocks_sent;
    received.bytes = scale(step.bytes) * blocks_received;
    if (step.block_runs > 0 || step.neighbourhood || is_irregular(step.operation)) {
        step.neighbourhood ? count_by_neighbour(step) : count_by_rank(step, membership, scale);
        place(step, sent);
        place(step, received);
    }
    if (step.operation == Operation::reduce_scatter) received.bytes = sent.bytes;
    if (step.operation == Operation::allgatherv) sent.bytes = std::max(sent.bytes, received.bytes);
    Request* request = pool.take(collective_buffer(sent.bytes, received.bytes));
    std::swap(request->layout, layout_);
    return request;
}

void Collectives::count_by_rank(const Step& step, const Membership& membership, SizeScale scale) {
    for (Blocks* blocks : {&layout_->sent, &layout_->received}) {
        blocks->counts.assign(static_cast<size_t>(std::max(membership.size, membership.peers)), 0);
    }
    for (uint64_t index = step.first_block_run; index < step.first_block_run + step.block_runs; ++index) {
        const event::BlockSizes& run = block_sizes_[index];
        std::fill_n(layout_->of(run.direction).counts.begin() + raw(run.first), run.ranks,
                    static_cast<int>(scale(run.bytes).value));
    }
}

void Collectives::count_by_neighbour(const Step& step) {
    const std::vector<bool>& grid = comms_.grid_neighbours(step.comm);
    for (Blocks* blocks : {&layout_->sent, &layout_->received}) blocks->counts.clear();
    for (uint64_t index = step.first_block_run; index < step.first_block_run + step.block_runs; ++index) {
        const event::BlockSizes& run = block_sizes_[index];
        std::vector<int>& counts = layout_->of(run.direction).counts;
        for (uint32_t next = 0; next < run.ranks; ++next) {
            // The trace leaves out the neighbours beyond the edge of a grid, and MPI keeps a place for each.
            while (counts.size() < grid.size() && !grid[counts.size()]) counts.push_back(0);
            counts.push_back(static_cast<int>(scale_(run.bytes).value));
        }
    }
    for (Blocks* blocks : {&layout_->sent, &layout_->received}) {
        blocks->counts.resize(std::max({blocks->counts.size(), grid.size(), size_t{1}}));
    }
}

void Collectives::perform(Request& request) const {
    const Step& step = request.step;
    const Blocks& out = request.layout->sent;
    const Blocks& in = request.layout->received;
    const Arguments on{request, comms_[step.comm], step.in_place ? MPI_IN_PLACE : request.data(),
                       request.data() + receive_offset(out.bytes).value};
    if (step.neighbourhood) return among_neighbours(on);

    const Membership& membership = comms_.membership(step.comm);
    const int root = step.peer == Rank::root_self         ? MPI_ROOT
                     : step.peer == Rank::root_this_group ? MPI_PROC_NULL
                                                          : raw(step.peer);
    const auto block = static_cast<int>(scale_for(step.operation, membership, scale_)(step.bytes).value);
    const int other_block = step.block_runs > 0 ? in.counts[0] : block;
    const bool may_be_doubles = !divides_two_ways(step.operation, membership);
    const Addends sum(static_cast<uint64_t>(block), may_be_doubles);
    void* const scattered = step.in_place ? MPI_IN_PLACE : on.into;
    switch (step.operation) {
        case Operation::barrier: return on.call(MPI_Barrier, MPI_Ibarrier);
        case Operation::bcast: return on.call(MPI_Bcast, MPI_Ibcast, on.into, block, MPI_BYTE, root);
        case Operation::gather:
            return on.call(MPI_Gather, MPI_Igather, on.from, block, MPI_BYTE, on.into, block, MPI_BYTE, root);
        case Operation::gatherv:
            return on.call(MPI_Gatherv, MPI_Igatherv, on.from, block, MPI_BYTE, on.into, in.counts.data(),
                           in.offsets.data(), MPI_BYTE, root);
        case Operation::scatter:
            return on.call(MPI_Scatter, MPI_Iscatter, request.data(), block, MPI_BYTE, scattered, block, MPI_BYTE,
                           root);
        case Operation::scatterv:
            return on.call(MPI_Scatterv, MPI_Iscatterv, request.data(), out.counts.data(), out.offsets.data(), MPI_BYTE,
                           scattered, block, MPI_BYTE, root);
        case Operation::allgather:
            return on.call(MPI_Allgather, MPI_Iallgather, on.from, block, MPI_BYTE, on.into, other_block, MPI_BYTE);
        case Operation::allgatherv:
            return on.call(MPI_Allgatherv, MPI_Iallgatherv, on.from,
                           membership.is_inter ? block : in.counts[static_cast<size_t>(raw(membership.rank))], MPI_BYTE,
                           on.into, in.counts.data(), in.offsets.data(), MPI_BYTE);
        case Operation::alltoall:
            return on.call(MPI_Alltoall, MPI_Ialltoall, on.from, block, MPI_BYTE, on.into, other_block, MPI_BYTE);
        case Operation::alltoallv:
            return on.call(MPI_Alltoallv, MPI_Ialltoallv, on.from, out.counts.data(), out.offsets.data(), MPI_BYTE,
                           on.into, in.counts.data(), in.offsets.data(), MPI_BYTE);
        case Operation::alltoallw:
            return on.call(MPI_Alltoallw, MPI_Ialltoallw, on.from, out.counts.data(), out.offsets.data(),
                           out.types.data(), on.into, in.counts.data(), in.offsets.data(), in.types.data());
        case Operation::allreduce:
            return on.call(MPI_Allreduce, MPI_Iallreduce, on.from, on.into, sum.count, sum.type, MPI_SUM);
        case Operation::reduce:
            return on.call(MPI_Reduce, MPI_Ireduce, on.from, on.into, sum.count, sum.type, MPI_SUM, root);
        case Operation::reduce_scatter: return reduce_scatter(on, may_be_doubles);
        case Operation::reduce_scatter_block:
            return on.call(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, on.from, on.into, sum.count, sum.type,
                           MPI_SUM);
        case Operation::scan: return on.call(MPI_Scan, MPI_Iscan, on.from, on.into, sum.count, sum.type, MPI_SUM);
        case Operation::exscan: return on.call(MPI_Exscan, MPI_Iexscan, on.from, on.into, sum.count, sum.type, MPI_SUM);
        default: throw Error("the trace has a collective of unknown kind {}", raw(step.operation));
    }
}

}  // namespace commtrail::replay
