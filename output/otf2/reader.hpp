// An OTF2 archive as a trace: ours, Score-P's or EZTrace's, whole or cut short.
#pragma once

#include "output/stream/trace.hpp"

namespace commtrail::otf2 {

/// Reads the global definitions. OTF2 keeps a process's program, arguments and pid in its first event, so the
/// definitions have those once that event has been read. An open reader holds no file descriptor.
std::unique_ptr<Trace> open_archive(const std::filesystem::path& anchor);

/// `path` if it is an anchor file, the anchor file in it if it is a folder with one, or else an empty path.
std::filesystem::path find_anchor(const std::filesystem::path& path);

}  // namespace commtrail::otf2
