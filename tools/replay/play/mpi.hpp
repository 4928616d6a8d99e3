// MPI's errors as exceptions, and what all parts of the player ask of MPI.
#pragma once

#include <mpi.h>

#include "commset/ids.hpp"
#include "output/team/untraced.hpp"

namespace commtrail::replay {

[[noreturn]] void throw_mpi_error(int code);
inline void check(int code) {
    if (code != MPI_SUCCESS) [[unlikely]]
        throw_mpi_error(code);
}

/// For a call that ends a collective. One whose blocks differ by rank keeps its recorded sizes, so a block that was too
/// long in the recording is so again.
void tolerate_truncation(int code);
inline void check_transfer(int code) {
    if (code != MPI_SUCCESS) [[unlikely]]
        tolerate_truncation(code);
}

/// Prints the message and ends the job with status 2. For faults once the traffic has started.
[[noreturn]] void abort_job(WorldRank rank, std::string_view message);

/// For work that would leave other ranks waiting if it threw.
template <typename Work>
void or_abort(WorldRank rank, Work&& work) {
    try {
        work();
    } catch (const std::exception& error) {
        abort_job(rank, error.what());
    }
}

Tag largest_tag();
/// Lets MPI move what is pending, unseen.
void make_progress();

}  // namespace commtrail::replay
