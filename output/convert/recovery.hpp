// Conversion after the job has gone, on all cores of one machine.
#pragma once

#include <functional>

#include "output/folder/staging.hpp"
#include "output/merge/journal_trace.hpp"
#include "output/merge/outcome.hpp"

namespace commtrail {

/// Writes the archive of `from`'s journals into `to`, or packs if the run was to have them, and returns the summary.
/// The journals are deleted only if `to` is `from`, their processes have provably ended, and none was damaged or
/// missing. It may be killed at any moment and run again. Throws an Error if the job is still running. What `add_files`
/// puts beside the archive is published with it.
std::string recover(const TraceFolder& from, const TraceFolder& to, std::optional<uint64_t> reserve,
                    const std::function<void(const std::filesystem::path& staging)>& add_files = {});

}  // namespace commtrail
