// The balancer's private copy of a communicator, with waits that give up the core.
#pragma once

#include <mpi.h>

#include <span>

#include "dlb/slot.hpp"

namespace commtrail::dlb {

class PrivateComm {
public:
    enum Tag { token_tag, range_tag, stats_tag, unused_tag };

    explicit PrivateComm(MPI_Comm original);
    PrivateComm(const PrivateComm&) = delete;
    PrivateComm& operator=(const PrivateComm&) = delete;
    /// Collective, and so not left to a destructor.
    void close();

    MPI_Comm handle() const { return comm_; }
    int rank() const { return rank_; }
    int size() const { return size_; }

    /// Lets MPI process what other ranks have sent.
    void progress() const;
    /// Gives up the core once in many calls, since the awaited rank may need it. Returns whether it did.
    bool yield_sometimes();
    void wait(MPI_Request& request);
    void sum_over_ranks(std::span<Word> words);
    void barrier();

private:
    MPI_Comm comm_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 0;
    unsigned spins_ = 0;
};

}  // namespace commtrail::dlb
