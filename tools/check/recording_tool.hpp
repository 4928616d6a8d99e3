// Which tool recorded a trace, and what its calls therefore tell or hide.
#pragma once

#include "output/mpi/function_kind.hpp"

namespace commtrail::checking {

/// Tools differ in what they leave out, and in how they count a collective's bytes.
enum class RecordingTool : uint8_t { commtrail, score_p, eztrace, other };

RecordingTool recording_tool_of(const Definitions& definitions);

/// Whether `tool` leaves out the messages of such a call, and whether it leaves out the ends of requests.
inline bool hides_messages(RecordingTool tool, FunctionKind kind) {
    using enum FunctionKind;
    if (tool == RecordingTool::eztrace && is_one_of(kind, posted_receive, sendrecv, persistent_start)) return true;
    return tool != RecordingTool::commtrail && is_one_of(kind, matched_receive, isendrecv, partitioned_init);
}
inline bool hides_requests(RecordingTool tool, FunctionKind kind) {
    if (tool == RecordingTool::eztrace) return kind != FunctionKind::user;
    return tool != RecordingTool::commtrail && kind == FunctionKind::request_free;
}

}  // namespace commtrail::checking
