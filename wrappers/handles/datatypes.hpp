// The sizes of datatypes and of messages.
#pragma once

#include "commset/ids.hpp"
#include "wrappers/handles/handle_table.hpp"
#include "wrappers/runtime/mpi.hpp"

namespace commtrail {

inline HandleTable<MPI_Datatype, Bytes> datatype_sizes;

/// For a handle that is known to be a datatype.
Bytes remember_size(MPI_Datatype type);
/// 0 for a handle that is no datatype. It raises no error: the program's own call will.
Bytes learn_size(MPI_Datatype type);

/// The type of an empty buffer is not looked at.
[[gnu::always_inline]] inline Bytes bytes_of(int64_t count, MPI_Datatype type) {
    if (count <= 0) return {};
    const Bytes* size = datatype_sizes.find(type);
    return (size != nullptr ? *size : learn_size(type)) * static_cast<uint64_t>(count);
}

/// The bytes that arrived. Where the layout of a status is known, that saves a call into MPI.
template <typename Status>
[[gnu::always_inline]] inline Bytes bytes_in(const Status& status) {
    if constexpr (requires { status.count_hi_and_cancelled; }) {
        return {uint64_t{static_cast<uint32_t>(status.count_hi_and_cancelled) >> 1} << 32 |
                static_cast<uint32_t>(status.count_lo)};
    } else if constexpr (requires { status._ucount; }) {
        return {status._ucount};
    } else {
        MPI_Count count = 0;
        PMPI_Get_elements_x(&status, MPI_BYTE, &count);
        return {static_cast<uint64_t>(count)};
    }
}

/// Gives MPI a status to fill in where the program passed MPI_STATUS_IGNORE.
class WantedStatus {
public:
    explicit WantedStatus(MPI_Status*& argument) {
        if (argument == MPI_STATUS_IGNORE) argument = &own_;
    }
    WantedStatus(const WantedStatus&) = delete;
    WantedStatus& operator=(const WantedStatus&) = delete;

private:
    MPI_Status own_{};
};

}  // namespace commtrail
