// Which tool recorded a trace, and what its calls therefore tell or hide.
#pragma once

#include "output/model/definitions.hpp"

namespace commtrail::checking {

/// Tools differ in what they leave out, and in how they count a collective's bytes.
enum class RecordingTool : uint8_t { commtrail, score_p, eztrace, other };

RecordingTool recorder_of(const Definitions& definitions);

/// What it tells of a rank that it calls a function.
struct Meaning {
    bool starts_mpi = false;
    bool ends_mpi = false;
    bool starts_persistent = false;
    bool hides_messages = false;
    bool hides_requests = false;
};

Meaning meaning_of(const Region& region, RecordingTool recorder);

}  // namespace commtrail::checking
