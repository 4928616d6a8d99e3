// The demos. Each is collective over MPI_COMM_WORLD, and returns the same exit status on all ranks.
#pragma once

#include <optional>
#include <string>

#include "dlb/demos/workload.hpp"

namespace commtrail::demo {

struct Settings {
    std::optional<int64_t> jobs;
    std::string picture;
    commtrail_dlb_options balancer{};
};

/// Bad usage. All ranks throw it, and one prints it.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

int mandelbrot(const Settings& settings);
int synthetic(const Settings& settings);

}  // namespace commtrail::demo
