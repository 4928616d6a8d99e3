// Where each thread of a job is, whom it waits for, and whether the job is deadlocked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/folder/folder.hpp"
#include "tools/text/call_path.hpp"

namespace commtrail {

enum class Activity : uint8_t {
    in_call,
    polling,
    outside_mpi,  ///< `call` is its last one.
    finished,
    unknown,  ///< It has no journal, or recording is paused or has stopped.
};

/// What the samples show of a thread outside MPI.
enum class Doing : uint8_t { unknown, computing, in_kernel, waiting_for_cpu, asleep, in_io };

/// One of the things that a call waits for. Its members mean the same as those of ThreadStatus.
struct OpenRequest {
    std::string kind{};  ///< `send`, `receive`, `collective`, `lock` or `other`.
    std::string comm{};
    std::string object{};
    std::optional<int32_t> peer{};
    std::optional<int32_t> tag{};
    std::string tag_label{};

    bool operator==(const OpenRequest&) const = default;
};

struct ThreadStatus {
    static constexpr size_t most_listed = 64;

    int32_t rank = 0;
    uint32_t thread = 0;
    Activity activity = Activity::unknown;
    bool alive = false;
    std::string call{};
    std::string site{};  ///< The place alone, which is all that a status saved by 0.2.0 has.
    std::string comm{};
    std::optional<int32_t> peer{};  ///< A world rank, or -1 for any.
    std::optional<int32_t> tag{};   ///< -1 for any.
    std::string tag_label{};
    double seconds = 0;                ///< In the call, or since it returned.
    std::vector<int32_t> waits_for{};  ///< The first `most_listed`.
    std::string waits_for_label{};
    CallPath path{};  ///< Of `call`.

    // Only outside MPI.
    Doing doing = Doing::unknown;
    CallPath stack{};
    bool perf_denied = false;
    /// The innermost open region, or empty. No value if the journal does not tell.
    std::optional<std::string> region = std::string();

    std::string signal{};     ///< That has ended its process, or empty.
    bool got_signal = false;  ///< It was this thread that got it.

    std::string object{};  ///< The window or file of the call.
    /// Of a call that waits for several things, the first `most_listed` that can still be open, and how many can.
    std::vector<OpenRequest> open_requests{};
    uint64_t open_count = 0;
    /// On one thread of a rank: how many threads of the program have not called MPI and still may, and where one is.
    uint32_t other_threads = 0;
    CallPath other_stack{};
    std::string invalid_argument{};  ///< As `argument_text` gives it, if the call that it is in has one.
};

/// The death of a rank by a signal.
struct Crash {
    int32_t rank = 0;
    std::optional<int32_t> thread{};  ///< None for a thread that has not called MPI.
    std::string signal{};
    CallPath stack{};
    bool in_mpi = false;
    bool is_first = false;  ///< Nothing suggests that another rank has died before it.
};

struct Status {
    bool running = false;
    bool in_doubt = false;  ///< Nothing shows that the job runs, and nothing proves that it has ended.
    bool all_finished = false;
    std::vector<ThreadStatus> threads;
    std::vector<int32_t> deadlock;  ///< The ranks that wait for each other.
    std::vector<int32_t> cycle;     ///< Some of them, each waiting for the next.
    std::vector<int32_t> blocked;   ///< Those that wait for the deadlock from outside.
    /// The same three, where there is no certain deadlock but a probable one, and what makes it uncertain.
    std::vector<int32_t> probable_deadlock;
    std::vector<int32_t> probable_cycle;
    std::vector<int32_t> probable_blocked;
    std::vector<std::string> doubts;
    std::vector<std::string> gaps;
    std::vector<Crash> crashes;  ///< In the order of time.
};

/// From the ends of the journals, or once these have been converted, from what `recover_with_status` has saved.
Status read_status(const TraceFolder& folder);

/// Recovers as `recover` does, and keeps `status` beside the archive: it comes from parts of the journals that OTF2
/// has no room for.
std::string recover_with_status(const TraceFolder& from, const TraceFolder& to, std::optional<uint64_t> reserve,
                                const Status& status);

std::string status_text(const Status& status);
/// All that `commtrail status` prints as text: the state of the job, `status_text`, and the gaps.
std::string status_screen(const Status& status);
std::string status_json(const Status& status);
Status status_from_json(std::string_view text, const std::string& file_name);

}  // namespace commtrail
