// The calls that commit and free datatypes.
#include "wrappers/handles/datatypes.hpp"

#include "wrappers/calls/call.hpp"
#include "wrappers/calls/families.hpp"

namespace commtrail {
namespace {

constexpr auto commit = [](auto& call, MPI_Datatype* type) { return call.forward([&] { commit_datatype(*type); }); };

constexpr auto free_type = [](auto& call, MPI_Datatype* type) {
    // Before the call, while no other type can have the handle; and after it, if a callback has used the type.
    const MPI_Datatype handle = type != nullptr ? *type : MPI_DATATYPE_NULL;
    forget_datatype(handle);
    const int result = call.forward();
    if (!threads_overlap) forget_datatype(handle);
    return result;
};

}  // namespace

void bind_datatypes(void** wrappers) { COMMTRAIL_ROWS_datatypes(COMMTRAIL_BIND) }

}  // namespace commtrail
