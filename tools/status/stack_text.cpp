#include "tools/status/stack_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "output/base/labels.hpp"
#include "tools/status/libraries.hpp"

namespace commtrail {
namespace {

bool is_in_any_of(const PathFrame& frame, std::initializer_list<std::string_view> libraries) {
    return std::ranges::any_of(libraries, [&](std::string_view name) { return frame.place.starts_with(name); });
}

bool is_of_c_library(const PathFrame& frame) { return library_named(frame.place) == Library::c; }

/// The language's own libraries call `abort` for an uncaught exception or a failed check.
bool is_on_the_way_to_abort(const PathFrame& frame) {
    return is_of_c_library(frame) || is_in_any_of(frame, {"libstdc++.so", "libc++", "libgcc_s.so", "libgfortran.so"});
}

std::span<const PathFrame> frames_to_show(const Crash& crash) {
    if (crash.signal != "SIGABRT") return without_library_internals(crash.stack);
    const auto own = std::ranges::find_if_not(crash.stack, is_on_the_way_to_abort);
    return {own == crash.stack.end() ? crash.stack.begin() : own, crash.stack.end()};
}

/// `of SIGSEGV in relax (a.c:3)`, and lines with the callers.
std::string signal_and_place(const std::vector<const Crash*>& crashes) {
    std::vector<std::span<const PathFrame>> stacks;
    stacks.reserve(crashes.size());
    for (const Crash* crash : crashes) stacks.push_back(frames_to_show(*crash));
    const CallPath frames = common_frames(stacks);
    const Crash& crash = *crashes.front();
    std::string text = "of " + crash.signal;
    if (!crash.thread) text += " on a thread that has not called MPI,";
    if (frames.empty()) return text + " in an unknown place\n";
    text += crash.in_mpi && crash.thread ? " inside MPI, called by " : " in ";
    text += path_line(std::span(frames).first(1)) + '\n';
    return frames.size() == 1 ? text : text + path_paragraph("called from", std::span(frames).subspan(1));
}

}  // namespace

std::string ranks_label(std::span<const int32_t> numbers) {
    std::vector<WorldRank> ranks;
    for (const int32_t number : numbers) {
        if (ranks.empty() || ranks.back() != WorldRank{number}) ranks.push_back(WorldRank{number});
    }
    return ranks_label(ranks);
}

std::span<const PathFrame> without_library_internals(std::span<const PathFrame> stack) {
    const auto own = std::ranges::find_if_not(stack, is_of_c_library);
    if (own == stack.begin() || own == stack.end()) return stack;
    return {own[-1].function.empty() ? own : own - 1, stack.end()};
}

std::string functions_key(std::span<const PathFrame> stack) {
    std::string key;
    for (const PathFrame& frame : stack) key.append(frame.function_key()).append("\n");
    return key;
}

CallPath common_frames(const std::vector<std::span<const PathFrame>>& stacks) {
    CallPath common;
    for (const PathFrame& frame : stacks.front()) {
        const size_t depth = common.size();
        const auto has_function = [&](std::span<const PathFrame> stack) {
            return depth < stack.size() && stack[depth].function_key() == frame.function_key();
        };
        const auto has_place = [&](std::span<const PathFrame> stack) { return stack[depth].place == frame.place; };
        if (!std::ranges::all_of(stacks, has_function)) break;
        common.push_back(std::ranges::all_of(stacks, has_place) ? frame : PathFrame{std::string(frame.function_key())});
    }
    return common;
}

std::string crashes_text(const Status& status) {
    constexpr size_t most_groups = 3;
    std::map<std::string, size_t> group_numbers;
    std::vector<std::vector<const Crash*>> groups;
    for (const Crash& crash : status.crashes) {
        const std::string key = fmt::format("{} {} {} {} {}", crash.is_first, crash.signal, crash.in_mpi,
                                            crash.thread.has_value(), functions_key(frames_to_show(crash)));
        const auto [found, is_new] = group_numbers.try_emplace(key, groups.size());
        if (is_new) groups.emplace_back();
        groups[found->second].push_back(&crash);
    }

    std::string text;
    for (size_t i = 0; i < std::min(groups.size(), most_groups); ++i) {
        std::vector<int32_t> ranks;
        for (const Crash* crash : groups[i]) ranks.push_back(crash->rank);
        std::sort(ranks.begin(), ranks.end());
        text += fmt::format("{} {} died {}{}", i == 0 ? "CRASH:" : "Then", ranks_label(ranks),
                            groups[i].front()->is_first ? "first, " : "", signal_and_place(groups[i]));
    }
    if (groups.size() > most_groups) text += "More ranks died elsewhere, which 'commtrail status --json' lists.\n";
    if (!groups.empty() && !status.crashes.front().is_first)
        text += "It is not known which rank died first: a rank can be aborted because another has died.\n";
    return text;
}

}  // namespace commtrail
