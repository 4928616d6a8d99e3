// The calls that commit and free datatypes.
#include "wrappers/handles/datatypes.hpp"

#include "wrappers/calls/call.hpp"
#include "wrappers/calls/families.hpp"

namespace commtrail {
namespace {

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

void bind_datatypes(void** wrappers) { COMMTRAIL_ROWS_datatypes(COMMTRAIL_BIND) }

}  // namespace commtrail
