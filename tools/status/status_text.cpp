// The status as a screen of text.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "output/base/labels.hpp"
#include "tools/status/stack_text.hpp"
#include "tools/status/status.hpp"

namespace commtrail {
namespace {

constexpr size_t most_groups = 24;
constexpr ptrdiff_t most_lines = 48;

using Threads = std::vector<const ThreadStatus*>;

/// What threads must have in common to share a line.
enum class Likeness : uint8_t {
    arguments,  ///< All that is shown, but the time.
    path,       ///< The call with all its callers, or outside MPI the functions of the stack.
    innermost,  ///< Only the innermost frame of those.
};

bool agree_on(const Threads& threads, auto field) {
    return std::all_of(threads.begin(), threads.end(),
                       [&](const ThreadStatus* each) { return each->*field == threads[0]->*field; });
}

/// In a halo exchange each rank has another peer, and all have it at the same distance.
std::string peer_of(const Threads& threads, int32_t ranks) {
    const ThreadStatus& first = *threads[0];
    if (agree_on(threads, &ThreadStatus::peer))
        return !first.peer ? "" : *first.peer < 0 ? "any" : std::to_string(*first.peer);
    const auto distance = [&](const ThreadStatus* each) {
        return (each->peer.value_or(each->rank) - each->rank + ranks) % ranks;
    };
    const int32_t ahead = distance(&first);
    if (!std::all_of(threads.begin(), threads.end(), [&](const ThreadStatus* each) { return distance(each) == ahead; }))
        return "various";
    return fmt::format("rank{:+}", ahead <= ranks / 2 ? ahead : ahead - ranks);
}

std::string arguments_of(const Threads& threads, int32_t ranks) {
    const auto common = [&](auto field) {
        return agree_on(threads, field) ? threads[0]->*field : std::string("various");
    };
    const ThreadStatus& first = *threads[0];
    if (std::ranges::any_of(threads, [](const ThreadStatus* each) { return each->open_count > 1; })) {
        const bool has_one_count = agree_on(threads, &ThreadStatus::open_count);
        return fmt::format(" ({} open requests)", has_one_count ? count_label(first.open_count) : "several");
    }
    std::string text;
    for (const auto& [name, value] :
         {std::pair("", common(&ThreadStatus::object)),
          std::pair(first.tag              ? "peer "
                    : first.object.empty() ? "root "
                                           : "target ",
                    peer_of(threads, ranks)),
          std::pair("tag ", common(&ThreadStatus::tag_label)), std::pair("on ", common(&ThreadStatus::comm))}) {
        if (!value.empty()) text += fmt::format("{}{}{}", text.empty() ? " (" : ", ", name, value);
    }
    return text.empty() ? text : text + ")";
}

std::string call_of(const Threads& threads, const Status& status) {
    const ThreadStatus& first = *threads[0];
    if (!agree_on(threads, &ThreadStatus::call) || !agree_on(threads, &ThreadStatus::site)) return "various calls";
    if (first.call.empty()) return {};
    return fmt::format("{}{} at {}", first.call, arguments_of(threads, status.threads.back().rank + 1),
                       first.path.empty() ? first.site : path_line(std::span(first.path).first(1)));
}

std::string activity_of(const Threads& threads, const Status& status) {
    const ThreadStatus& first = *threads[0];
    const std::string call = call_of(threads, status);
    const std::string time = seconds_label((*std::ranges::max_element(threads, {}, &ThreadStatus::seconds))->seconds);
    if (first.activity == Activity::finished) return "finished";
    if (first.got_signal) {
        std::string death = "died of " + first.signal;
        if (first.activity == Activity::unknown || call.empty()) return death;
        if (first.activity == Activity::outside_mpi)
            return fmt::format("{} outside MPI, {} after {}", death, time, call);
        return fmt::format("{} {} {}", death, first.activity == Activity::polling ? "while polling with" : "in", call);
    }
    std::string text = first.signal.empty() ? "" : fmt::format("when another thread got {}, ", first.signal);
    if (first.activity == Activity::unknown) return text + "unknown, since nothing is being recorded";
    if (first.activity == Activity::outside_mpi)
        return text + (call.empty() ? "outside MPI" : fmt::format("outside MPI for {}, after {}", time, call));
    text += fmt::format("{} {} for {}", first.activity == Activity::polling ? "polling with" : "in", call, time);
    if (!agree_on(threads, &ThreadStatus::waits_for_label)) return text + ", waiting for various ranks";
    return first.waits_for_label.empty() ? text : text + ", waiting for " + first.waits_for_label;
}

/// The stack of a thread outside MPI, or the callers of the call that it is in. A crash has its own lines.
std::span<const PathFrame> frames_of(const ThreadStatus& thread) {
    if (thread.activity == Activity::outside_mpi) return without_library_internals(thread.stack);
    const bool is_in_mpi = thread.activity == Activity::in_call || thread.activity == Activity::polling;
    if (!is_in_mpi || thread.got_signal || thread.path.empty()) return {};
    return std::span(thread.path).subspan(1);
}

CallPath frames_of(const Threads& threads) {
    std::vector<std::span<const PathFrame>> stacks;
    for (const ThreadStatus* thread : threads) stacks.push_back(frames_of(*thread));
    CallPath frames = common_frames(stacks);
    if (std::ranges::any_of(stacks, [&](const auto& stack) { return stack.size() > frames.size(); }))
        frames.push_back({"various callers"});
    return frames;
}

std::string doing_of(const ThreadStatus& thread) {
    constexpr std::array<std::string_view, raw(Doing::in_io) + 1> words{
        "", "computing", "running in the kernel", "waiting for a CPU", "asleep", "in I/O"};
    std::string text(words.at(raw(thread.doing)));
    if (!text.empty() && thread.stack.empty() && thread.perf_denied)
        text += " (perf is denied, so the function is not known)";
    return text;
}

std::string region_of(const Threads& threads) {
    if (!agree_on(threads, &ThreadStatus::region)) return "in various regions";
    const std::optional<std::string>& region = threads[0]->region;
    if (!region) return "in no region that began in its recent calls";
    return region->empty() ? "" : fmt::format("in region \"{}\"", *region);
}

std::string request_label(const OpenRequest& request) {
    std::string text = request.kind;
    if (request.peer) {
        const char* role = request.kind == "receive" ? "from" : request.kind == "collective" ? "with root" : "to";
        text += fmt::format(" {} {}", role, *request.peer < 0 ? "any rank" : fmt::format("rank {}", *request.peer));
    }
    if (request.tag) text += ", tag " + request.tag_label + ",";
    return request.comm.empty() ? text : text + " on " + (request.object.empty() ? request.comm : request.object);
}

std::string requests_text(const ThreadStatus& thread) {
    constexpr size_t most_shown = 4;
    if (thread.open_count < 2) return {};
    std::string text;
    for (size_t i = 0; i < std::min(thread.open_requests.size(), most_shown); ++i)
        text += fmt::format("      open: {}\n", request_label(thread.open_requests[i]));
    return thread.open_count > most_shown ? text + fmt::format("      and {} more\n", thread.open_count - most_shown)
                                          : text;
}

std::string other_threads_text(const Threads& threads) {
    const uint32_t count = threads[0]->other_threads;
    if (count == 0) return {};
    std::vector<std::span<const PathFrame>> stacks;
    for (const ThreadStatus* thread : threads) stacks.push_back(without_library_internals(thread->other_stack));
    const CallPath frames = common_frames(stacks);
    const char* place = frames.empty() ? "" : count == 1 ? ", and is at" : ", and one is at";
    return path_paragraph(fmt::format("{} may still call MPI{}", count_label(count, "other thread"), place), frames);
}

/// The lines below the first.
std::string details_of(const Threads& threads) {
    const CallPath frames = frames_of(threads);
    const ThreadStatus& first = *threads[0];
    if (first.activity != Activity::outside_mpi) {
        std::string text = first.invalid_argument.empty() ? "" : fmt::format("      it {}\n", first.invalid_argument);
        if (!frames.empty()) text += path_paragraph("called from", frames);
        if (agree_on(threads, &ThreadStatus::open_requests)) text += requests_text(first);
        return text + other_threads_text(threads);
    }
    std::string opening;
    for (const std::string& part : {doing_of(*threads[0]), region_of(threads), std::string(frames.empty() ? "" : "at")})
        opening += (opening.empty() || part.empty() ? "" : ", ") + part;
    return opening.empty() ? "" : path_paragraph(opening, frames);
}

std::string text_of(const Threads& threads, const Status& status) {
    const ThreadStatus& first = *threads[0];
    std::vector<int32_t> ranks;
    for (const ThreadStatus* thread : threads) ranks.push_back(thread->rank);
    std::string who = ranks_label(ranks);
    if (first.thread != 0)
        who += agree_on(threads, &ThreadStatus::thread) ? fmt::format(" thread {}", first.thread) : ", other threads";
    if (status.running && !first.alive && first.activity != Activity::finished && first.activity != Activity::unknown)
        who += " (dead)";
    return fmt::format("  {}: {}\n{}", who, activity_of(threads, status), details_of(threads));
}

std::string key_of(const ThreadStatus& thread, Likeness likeness) {
    std::string key = fmt::format("{} {} {} {} {} {}\n", raw(thread.activity), thread.alive, thread.thread != 0,
                                  thread.signal, thread.got_signal, doing_of(thread));
    key += fmt::format("{} {}\n", thread.other_threads, thread.invalid_argument);
    if (likeness != Likeness::innermost) key += thread.region.value_or("\n") + '\n';
    const std::span<const PathFrame> frames = frames_of(thread);
    // Threads with one stack belong together, whichever call each has made last.
    if (thread.activity == Activity::outside_mpi && !frames.empty())
        return key + functions_key(likeness == Likeness::innermost ? frames.first(1) : frames);
    key += fmt::format("{} {}\n", thread.call, thread.site);
    if (likeness != Likeness::innermost) key += path_line(frames);
    if (likeness != Likeness::arguments) return key;
    return key + fmt::format("\n{} {} {} {} {} {} {}", thread.object, requests_text(thread), thread.thread,
                             thread.peer.value_or(-2), thread.tag_label, thread.comm, thread.waits_for_label);
}

/// Where arguments are left out, the rarest states come first.
std::vector<Threads> group(const Status& status, Likeness likeness) {
    std::map<std::string, size_t> group_numbers;
    std::vector<Threads> groups;
    for (const ThreadStatus& each : status.threads) {
        const auto [found, is_new] = group_numbers.try_emplace(key_of(each, likeness), groups.size());
        if (is_new) groups.emplace_back();
        groups[found->second].push_back(&each);
    }
    if (likeness != Likeness::arguments)
        std::stable_sort(groups.begin(), groups.end(),
                         [](const Threads& a, const Threads& b) { return a.size() < b.size(); });
    return groups;
}

/// In the most detail that fits on a screen.
std::string threads_text(const Status& status) {
    std::string text;
    for (const Likeness likeness : {Likeness::arguments, Likeness::path, Likeness::innermost}) {
        const std::vector<Threads> groups = group(status, likeness);
        text.clear();
        for (size_t i = 0; i < std::min(groups.size(), most_groups); ++i) text += text_of(groups[i], status);
        if (groups.size() > most_groups) {
            text += fmt::format("  and {} more states, which 'commtrail status --json' lists\n",
                                groups.size() - most_groups);
        } else if (std::ranges::count(text, '\n') <= most_lines) {
            break;
        }
    }
    return text;
}

std::string cycle_text(const std::vector<int32_t>& cycle, const std::vector<int32_t>& blocked) {
    constexpr size_t longest_cycle = 12;
    std::string text;
    for (size_t i = 0; i < std::min(cycle.size(), longest_cycle); ++i)
        text += fmt::format("{} {} ->", i == 0 ? " The cycle:" : "", cycle[i]);
    if (cycle.size() > longest_cycle) text += fmt::format(" ({} more) ->", cycle.size() - longest_cycle);
    if (!cycle.empty()) text += fmt::format(" {}.", cycle[0]);
    return blocked.empty() ? text : text + fmt::format(" Held up behind it: {}.", ranks_label(blocked));
}

std::string deadlock_text(const Status& status) {
    if (!status.deadlock.empty()) {
        return fmt::format("DEADLOCK: {} can never proceed.{}\n", ranks_label(status.deadlock),
                           cycle_text(status.cycle, status.blocked));
    }
    if (status.probable_deadlock.empty()) return {};
    std::string text = fmt::format("This is probably a deadlock of {}.{}\n", ranks_label(status.probable_deadlock),
                                   cycle_text(status.probable_cycle, status.probable_blocked));
    for (const std::string& doubt : status.doubts) text += fmt::format("  It is not certain: {}.\n", printable(doubt));
    return text;
}

}  // namespace

std::string status_text(const Status& status) {
    return threads_text(status) + deadlock_text(status) + crashes_text(status);
}

std::string status_screen(const Status& status) {
    const char* state = status.running        ? "is running"
                        : status.all_finished ? "has finished"
                        : status.in_doubt     ? "has no heartbeat: it has died, or is suspended"
                                              : "has died";
    std::string text = fmt::format("The job {}.\n{}", state, status_text(status));
    for (const std::string& gap : status.gaps) text += printable(gap) + '\n';
    return text;
}

}  // namespace commtrail
