// A balancer on a communicator: it makes the ranks agree on each round, and runs the protocol over MPI.
#pragma once

#include "dlb/failure.hpp"
#include "dlb/mpi_transport.hpp"
#include "dlb/protocol.hpp"

namespace commtrail::dlb {

class Balancer {
public:
    /// Collective. If one rank lacks `valid_arguments`, all ranks throw.
    Balancer(MPI_Comm comm, const commtrail_dlb_options& options, bool valid_arguments);
    /// Collective, and the last call.
    void close();

    void setup_blocks(int64_t jobs);
    void setup_range(int64_t begin, int64_t end);
    void setup_colours(int64_t colours, const int64_t* counts);
    void setup_round_robin(int64_t jobs);

    Range give_more(Word at_most) {
        require(has_round_, COMMTRAIL_DLB_NO_ROUND);
        return protocol_.give_more(at_most);
    }
    void poll() { transport_.serve(); }

    const Numbering& numbering() const;
    commtrail_dlb_stats stats() const;
    const PrivateComm& communicator() const { return comm_; }

private:
    enum Kind : Word { blocks, ranges, colours, round_robin };

    struct Plan {
        Kind kind;
        bool valid;
        Word arguments;  ///< What all ranks must have in common, or its hash.
        Range own;
        Numbering numbering = {};
    };

    /// Collective. If the ranks disagree, all throw the same code. Returns the ranks per node.
    int agree_on(const commtrail_dlb_options& options, bool valid_arguments);
    void start(Plan plan);
    Range own_share(Word jobs) const { return share_of(jobs, comm_.rank(), comm_.size()); }

    PrivateComm comm_;
    MpiTransport transport_;
    Protocol<MpiTransport> protocol_;
    bool has_round_ = false;
    Word jobs_ = 0;
};

}  // namespace commtrail::dlb
