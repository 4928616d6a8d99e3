// Performs the collectives of one thread.
#pragma once

#include "tools/replay/play/communicators.hpp"

namespace commtrail::replay {

class Collectives {
public:
    Collectives(Spool<event::BlockSizes>::Reader& block_sizes, const Communicators& comms, SizeScale scale)
        : block_sizes_(block_sizes), comms_(comms), scale_(scale) {}

    /// A request with the step's buffers and counts.
    Request* prepare(const Step& step, RequestPool& pool);
    /// Blocks or starts, as the step did.
    void perform(Request& request) const;

private:
    void count_by_rank(const Step& step, const Membership& membership, SizeScale scale);
    void count_by_neighbour(const Step& step);

    Spool<event::BlockSizes>::Reader& block_sizes_;
    const Communicators& comms_;
    SizeScale scale_;
    std::unique_ptr<Layout> layout_;  ///< Traded for that of each request, so that their vectors are used again.
};

/// `bytes` as numbers to add. The trace lacks the datatype, and doubles are what programs reduce most.
struct Addends {
    explicit Addends(uint64_t bytes, bool may_be_doubles = true)
        : count(static_cast<int>(may_be_doubles && bytes % 8 == 0 ? bytes / 8 : bytes)),
          type(may_be_doubles && bytes % 8 == 0 ? MPI_DOUBLE : MPI_UINT8_T) {}
    int count;
    MPI_Datatype type;
};

}  // namespace commtrail::replay
