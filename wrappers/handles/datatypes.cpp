#include "wrappers/handles/datatypes.hpp"

#include <algorithm>
#include <mutex>

#include "wrappers/handles/validity.hpp"

namespace commtrail {
namespace {

std::mutex learning;

}  // namespace

Bytes remember_size(MPI_Datatype type) {
    const std::lock_guard lock(learning);
    if (const Bytes* known = datatype_sizes.find(type)) return *known;
    MPI_Count size = 0;
    if (PMPI_Type_size_x(type, &size) != MPI_SUCCESS) return {};
    return datatype_sizes.insert(type, Bytes{static_cast<uint64_t>(std::max<MPI_Count>(size, 0))});
}

Bytes learn_size(MPI_Datatype type) { return is_valid_datatype(type) ? remember_size(type) : Bytes{}; }

}  // namespace commtrail
