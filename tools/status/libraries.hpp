// Tells whose code a frame is, by the name of its library.
#pragma once

#include "output/model/definitions.hpp"

namespace commtrail {

enum class Library : uint8_t {
    other,
    c,
    mpi,          ///< With its transports and its launcher's client.
    thread_pool,  ///< Its threads work only when another thread of the process tells them to.
};

/// `name` starts with the name of a library's file.
Library library_named(std::string_view name);
Library library_of(const Definitions& definitions, SiteId frame);
/// For the threads that MPI starts for itself, which make no recorded call.
bool passes_through_mpi(const Definitions& definitions, SiteId site);

}  // namespace commtrail
