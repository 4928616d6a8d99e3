#include "dlb/private_comm.hpp"

#include <sched.h>

#include "dlb/failure.hpp"

namespace commtrail::dlb {

PrivateComm::PrivateComm(MPI_Comm original) {
    require(original != MPI_COMM_NULL, COMMTRAIL_DLB_BAD_COMMUNICATOR);
    int is_inter = 0;
    check(MPI_Comm_test_inter(original, &is_inter));
    require(is_inter == 0, COMMTRAIL_DLB_BAD_COMMUNICATOR);
    // Up to MPI 3.1 a plain copy inherits the program's hints, such as that messages may overtake each other.
    MPI_Info no_hints = MPI_INFO_NULL;
    check(MPI_Info_create(&no_hints));
    const int copied = MPI_Comm_dup_with_info(original, no_hints, &comm_);
    check(MPI_Info_free(&no_hints));
    check(copied);
    check(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN));
    check(MPI_Comm_set_name(comm_, "dlb"));
    check(MPI_Comm_rank(comm_, &rank_));
    check(MPI_Comm_size(comm_, &size_));
}

void PrivateComm::close() { check(MPI_Comm_free(&comm_)); }

void PrivateComm::progress() const {
    int found = 0;
    check(MPI_Iprobe(MPI_ANY_SOURCE, unused_tag, comm_, &found, MPI_STATUS_IGNORE));
}

bool PrivateComm::yield_sometimes() {
    constexpr unsigned spins_per_yield = 64;
    if (++spins_ % spins_per_yield != 0) return false;
    sched_yield();
    return true;
}

// MPI_Wait would spin through whole time slices where ranks outnumber cores.
void PrivateComm::wait(MPI_Request& request) {
    spins_ = 0;
    while (request != MPI_REQUEST_NULL) {
        int done = 0;
        check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
        yield_sometimes();
    }
}

void PrivateComm::sum_over_ranks(std::span<Word> words) {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Iallreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()), MPI_UINT64_T, MPI_SUM, comm_,
                         &request));
    wait(request);
}

void PrivateComm::barrier() {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Ibarrier(comm_, &request));
    wait(request);
}

}  // namespace commtrail::dlb
