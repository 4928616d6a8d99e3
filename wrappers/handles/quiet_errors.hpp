// Lets the tracer ask MPI about a handle that may be invalid.
#pragma once

#include <array>
#include <mutex>

#include "wrappers/runtime/brief_lock.hpp"
#include "wrappers/runtime/mpi.hpp"

namespace commtrail {

/// An error that concerns no valid communicator goes to the handler of MPI_COMM_WORLD or MPI_COMM_SELF, which by
/// default ends the job. While one of these lives, it is returned instead. That is only while one thread at a time is
/// in MPI: another might set a handler meanwhile, or pass the wrong one on to a new communicator.
class QuietErrors {
public:
    QuietErrors() {
        int initialized = 0;
        int finalized = 0;
        PMPI_Initialized(&initialized);
        PMPI_Finalized(&finalized);
        active_ = initialized != 0 && finalized == 0 && !threads_overlap;
        for (size_t i = 0; active_ && i < comms_.size(); ++i) {
            PMPI_Comm_get_errhandler(comms_[i], &handlers_[i]);
            PMPI_Comm_set_errhandler(comms_[i], MPI_ERRORS_RETURN);
        }
    }
    ~QuietErrors() {
        for (size_t i = 0; active_ && i < comms_.size(); ++i) {
            PMPI_Comm_set_errhandler(comms_[i], handlers_[i]);
            PMPI_Errhandler_free(&handlers_[i]);
        }
    }
    QuietErrors(const QuietErrors&) = delete;
    QuietErrors& operator=(const QuietErrors&) = delete;

private:
    static inline std::mutex mutex_;

    std::lock_guard<std::mutex> lock_{mutex_};
    bool active_ = false;
    std::array<MPI_Comm, 2> comms_{MPI_COMM_WORLD, MPI_COMM_SELF};
    std::array<MPI_Errhandler, 2> handlers_{};
};

}  // namespace commtrail
