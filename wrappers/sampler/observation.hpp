// A sample on its way to the journal.
#pragma once

#include <sys/types.h>

#include <vector>

#include "output/model/samples.hpp"
#include "wrappers/paths/code_map.hpp"

namespace commtrail::sampler {

struct Observation {
    uint64_t monotonic_ns = 0;
    SampleKind kind = SampleKind::running;
    pid_t system_thread = 0;
    uint64_t amount = 0;
    std::vector<CodeAddress> stack{};
    uint32_t thread = Sample::no_location;
};

using Observations = std::vector<Observation>;

}  // namespace commtrail::sampler
