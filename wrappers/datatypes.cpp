#include "wrappers/datatypes.hpp"

#include "wrappers/call.hpp"
#include "wrappers/families.hpp"
#include "wrappers/quiet_errors.hpp"

namespace commtrail {
namespace {

std::mutex learning;

Bytes remember_size(MPI_Datatype type) {
    const std::lock_guard lock(learning);
    if (const Bytes* known = datatype_sizes.find(type)) return *known;
    MPI_Count size = 0;
    if (PMPI_Type_size_x(type, &size) != MPI_SUCCESS) return {};
    return datatype_sizes.insert(type, Bytes{static_cast<uint64_t>(std::max<MPI_Count>(size, 0))});
}

constexpr auto commit = [](auto& call, MPI_Datatype* type) { return call.forward([&] { remember_size(*type); }); };

constexpr auto free_type = [](auto& call, MPI_Datatype* type) {
    // Before the call, while no other type can have the handle; and after it, if a callback has used the type.
    const MPI_Datatype handle = type != nullptr ? *type : MPI_DATATYPE_NULL;
    const auto forget = [&] {
        if (Bytes* size = datatype_sizes.find(handle)) datatype_sizes.erase(*size);
    };
    forget();
    const int result = call.forward();
    if (!threads_overlap) forget();
    return result;
};

}  // namespace

Bytes learn_size(MPI_Datatype type) {
    if (type == MPI_DATATYPE_NULL || key_of(type) == 0) return {};
    const QuietErrors quiet;
    return remember_size(type);
}

void bind_datatypes(void** wrappers) { COMMTRAIL_ROWS_datatypes(COMMTRAIL_BIND) }

}  // namespace commtrail
