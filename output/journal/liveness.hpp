// Whether the processes that write journals still run.
//
// A lock that is held proves that one does. A free lock proves nothing on another host, because some file systems keep
// locks for each node, and some have none. There, a heartbeat shows that the job runs, but silence may be a suspension.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "output/journal/files.hpp"

namespace commtrail::journal {

enum class Life : uint8_t { ended, running, unknown };

/// A heartbeat sets the modification time of a journal's definitions.
inline constexpr std::chrono::seconds heartbeat_period{2};
inline constexpr std::chrono::seconds heartbeat_timeout{10};
/// At most 16 ranks of a job have a heartbeat, so that its cost does not grow with the job.
inline bool has_heartbeat(int32_t rank, int32_t ranks) { return rank <= 0 || rank % (ranks / 16 + 1) == 0; }

/// A name for this process's journal, from which `proven_life` learns where to look for the process.
std::string new_journal_name();
/// By proof alone, without the heartbeat.
Life proven_life(const Files& journal);
/// Of each journal. Without proof, one counts as running if the job has a heartbeat that is recent, and later than
/// `end_ns`, the date at which its command was seen to end.
std::vector<Life> lives_of(const std::vector<Files>& journals, std::optional<uint64_t> end_ns = {});
/// Returns when a recent heartbeat has been followed by another, or has grown old.
void wait_for_next_heartbeat(const std::vector<Files>& journals, std::optional<uint64_t> end_ns);
/// Leaves the proof for other hosts, beside each journal whose process has ended on this host.
void mark_local_ends(const std::vector<Files>& journals);

/// The date of a file's last change, or of a symbolic link's own, in nanoseconds. 0 if there is none.
uint64_t modified_at_ns(const std::filesystem::path& file);

}  // namespace commtrail::journal
