#include "tools/check/recording_tool.hpp"

#include <strings.h>

#include <algorithm>

namespace commtrail::checking {

RecordingTool recorder_of(const Definitions& definitions) {
    constexpr std::string_view ours = "commtrail";
    if (strncasecmp(definitions.creator.c_str(), ours.data(), ours.size()) == 0) return RecordingTool::commtrail;
    if (definitions.creator.starts_with("Score-P")) return RecordingTool::score_p;
    // EZTrace does not sign its archives.
    const auto is_its_own = [](const Region& region) { return region.name == "EZTrace finalize"; };
    return std::any_of(definitions.regions.begin(), definitions.regions.end(), is_its_own) ? RecordingTool::eztrace
                                                                                           : RecordingTool::other;
}

Meaning meaning_of(const Region& region, RecordingTool recorder) {
    if (!region.is_mpi()) return {};
    const auto is = [&](auto... prefixes) { return (region.name.starts_with(prefixes) || ...); };
    Meaning meaning{region.name == "MPI_Init" || is("MPI_Init_thread", "MPI_Session_init"),
                    region.name == "MPI_Finalize" || is("MPI_Session_finalize"), is("MPI_Start")};
    if (recorder == RecordingTool::commtrail) return meaning;
    meaning.hides_requests = is("MPI_Request_free") || recorder == RecordingTool::eztrace;
    meaning.hides_messages = is("MPI_Mrecv", "MPI_Imrecv", "MPI_Isendrecv", "MPI_Psend", "MPI_Precv") ||
                             (recorder == RecordingTool::eztrace && is("MPI_Irecv", "MPI_Sendrecv", "MPI_Start"));
    return meaning;
}

}  // namespace commtrail::checking
