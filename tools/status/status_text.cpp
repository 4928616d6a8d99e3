// The status as a screen of text.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "output/base/labels.hpp"
#include "tools/status/status.hpp"

namespace commtrail {
namespace {

constexpr size_t most_lines = 24;

using Threads = std::vector<const ThreadStatus*>;

std::string label_of(std::span<const int32_t> numbers) {
    std::vector<WorldRank> ranks;
    for (const int32_t number : numbers) {
        if (ranks.empty() || ranks.back() != WorldRank{number}) ranks.push_back(WorldRank{number});
    }
    return ranks_label(ranks);
}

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
    std::string text;
    for (const auto& [name, value] :
         {std::pair(threads[0]->tag ? "peer" : "root", peer_of(threads, ranks)),
          std::pair("tag", common(&ThreadStatus::tag_label)), std::pair("on", common(&ThreadStatus::comm))}) {
        if (!value.empty()) text += fmt::format("{}{} {}", text.empty() ? " (" : ", ", name, value);
    }
    return text.empty() ? text : text + ")";
}

std::string line_of(const Threads& threads, const Status& status) {
    const ThreadStatus& first = *threads[0];
    std::vector<int32_t> ranks;
    double seconds = 0;
    for (const ThreadStatus* thread : threads) {
        ranks.push_back(thread->rank);
        seconds = std::max(seconds, thread->seconds);
    }
    std::string line = label_of(ranks);
    if (first.thread != 0)
        line += agree_on(threads, &ThreadStatus::thread) ? fmt::format(" thread {}", first.thread) : ", other threads";
    line +=
        status.running && !first.alive && first.activity != Activity::finished && first.activity != Activity::unknown
            ? " (dead): "
            : ": ";
    const std::string call =
        fmt::format("{}{} at {}", first.call, arguments_of(threads, status.threads.back().rank + 1), first.site);
    const std::string time = seconds_label(seconds);
    switch (first.activity) {
        case Activity::finished: return line + "finished";
        case Activity::unknown: return line + "unknown, since nothing is being recorded";
        case Activity::outside_mpi:
            return line +
                   (first.call.empty() ? "outside MPI" : fmt::format("outside MPI for {}, after {}", time, call));
        case Activity::in_call: line += fmt::format("in {} for {}", call, time); break;
        case Activity::polling: line += fmt::format("polling with {} for {}", call, time); break;
    }
    if (!agree_on(threads, &ThreadStatus::waits_for_label)) return line + ", waiting for various ranks";
    return first.waits_for_label.empty() ? line : line + ", waiting for " + first.waits_for_label;
}

/// With `exactly`, threads share a line only if their arguments agree too. The rarest states come first.
std::vector<Threads> group(const Status& status, bool exactly) {
    std::map<std::string, size_t> group_numbers;
    std::vector<Threads> groups;
    for (const ThreadStatus& each : status.threads) {
        std::string key =
            fmt::format("{} {} {} {} {}", raw(each.activity), each.alive, each.thread != 0, each.call, each.site);
        if (exactly)
            key += fmt::format(" {} {} {} {} {}", each.thread, each.peer.value_or(-2), each.tag_label, each.comm,
                               each.waits_for_label);
        const auto [found, is_new] = group_numbers.try_emplace(key, groups.size());
        if (is_new) groups.emplace_back();
        groups[found->second].push_back(&each);
    }
    if (!exactly)
        std::stable_sort(groups.begin(), groups.end(),
                         [](const Threads& a, const Threads& b) { return a.size() < b.size(); });
    return groups;
}

std::string deadlock_text(const Status& status) {
    constexpr size_t longest_cycle = 12;
    std::string text = fmt::format("DEADLOCK: {} can never proceed.", label_of(status.deadlock));
    for (size_t i = 0; i < std::min(status.cycle.size(), longest_cycle); ++i)
        text += fmt::format("{} {} ->", i == 0 ? " The cycle:" : "", status.cycle[i]);
    if (status.cycle.size() > longest_cycle) text += fmt::format(" ({} more) ->", status.cycle.size() - longest_cycle);
    if (!status.cycle.empty()) text += fmt::format(" {}.", status.cycle[0]);
    if (!status.blocked.empty()) text += fmt::format(" Held up behind it: {}.", label_of(status.blocked));
    return text + "\n";
}

}  // namespace

std::string status_text(const Status& status) {
    std::vector<Threads> groups = group(status, true);
    if (groups.size() > most_lines) groups = group(status, false);
    std::string text;
    for (size_t i = 0; i < std::min(groups.size(), most_lines); ++i) text += "  " + line_of(groups[i], status) + "\n";
    if (groups.size() > most_lines)
        text +=
            fmt::format("  and {} more states, which 'commtrail status --json' lists\n", groups.size() - most_lines);
    return status.deadlock.empty() ? text : text + deadlock_text(status);
}

}  // namespace commtrail
