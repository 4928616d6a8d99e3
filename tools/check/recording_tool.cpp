#include "tools/check/recording_tool.hpp"

#include <strings.h>

#include <algorithm>

namespace commtrail::checking {

RecordingTool recording_tool_of(const Definitions& definitions) {
    constexpr std::string_view ours = "commtrail";
    if (strncasecmp(definitions.creator.c_str(), ours.data(), ours.size()) == 0) return RecordingTool::commtrail;
    if (definitions.creator.starts_with("Score-P")) return RecordingTool::score_p;
    // EZTrace does not sign its archives.
    const auto is_its_own = [](const Region& region) { return region.name == "EZTrace finalize"; };
    return std::any_of(definitions.regions.begin(), definitions.regions.end(), is_its_own) ? RecordingTool::eztrace
                                                                                           : RecordingTool::other;
}

}  // namespace commtrail::checking
