#include "wrappers/handles/validity.hpp"

#include <map>
#include <mutex>

#include "wrappers/runtime/hashing.hpp"

namespace commtrail {
namespace {

std::mutex mutex;
/// By session. Never destroyed.
auto& error_comms = *new std::map<uint64_t, MPI_Comm>;

/// Whether `query(error_comm)` avoids the error of class `refusal`. False while MPI is not running.
bool passes(int refusal, auto&& query) {
    const std::lock_guard lock(mutex);
    if (error_comms.empty()) return false;
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(query(error_comms.begin()->second), &error_class);
    return error_class != refusal;
}

/// MPICH tests these bits of a handle before it knows which communicator to report to.
bool has_mpich_comm_bits(uint64_t handle) { return (handle >> 26 & 15) == 1 && handle >> 30 != 0; }

}  // namespace

void add_error_comm(uint64_t session, MPI_Comm comm) {
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    const std::lock_guard lock(mutex);
    error_comms[session] = comm;
}

void free_error_comm(uint64_t session) {
    const std::lock_guard lock(mutex);
    if (auto ended = error_comms.extract(session)) PMPI_Comm_free(&ended.mapped());
}

bool is_valid_comm(MPI_Comm comm) {
    if (comm == MPI_COMM_NULL || key_of(comm) == 0) return false;
#ifdef OPEN_MPI
    return PMPI_Comm_c2f(comm) >= 0;
#endif
    if (is_mpich && !has_mpich_comm_bits(key_of(comm))) return false;
    int relation = 0;
    return passes(MPI_ERR_COMM, [&](MPI_Comm own) { return PMPI_Comm_compare(own, comm, &relation); });
}

bool is_valid_datatype(MPI_Datatype type) {
    if (type == MPI_DATATYPE_NULL || key_of(type) == 0) return false;
    int size = 0;
    // Open MPI's queries accept every other handle.
    return is_open_mpi || passes(MPI_ERR_TYPE, [&](MPI_Comm own) { return PMPI_Pack_size(1, type, own, &size); });
}

}  // namespace commtrail
