// Opens a trace, whatever it is stored in.
#pragma once

#include "output/stream/trace.hpp"

namespace commtrail {

/// Opens a trace folder or an anchor file. Throws an Error that names `path` if it is no trace.
std::unique_ptr<Trace> open_trace(const std::filesystem::path& path, const ReadOptions& options = {});

}  // namespace commtrail
