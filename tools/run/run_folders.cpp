#include "tools/run/run_folders.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "output/base/terminal.hpp"
#include "output/convert/recovery.hpp"
#include "tools/status/status.hpp"

namespace commtrail::cli {

void attempt(const std::function<void()>& work) {
    try {
        work();
    } catch (const std::exception& error) {
        print_message(stderr, "commtrail: {}\n", error.what());
    }
}

bool is_used(const TraceFolder& folder) {
    return folder.is_taken() || folder.scratch() || !folder.list_journals().empty();
}

RunFolders::RunFolders(TraceFolder first) : first_(std::move(first)) { setenv(starter_variable, id_.c_str(), 1); }

std::set<unsigned> RunFolders::used_numbers() const {
    std::set<unsigned> numbers;
    std::error_code absent;
    for (unsigned number = 1; number == 1 || exists(first_.sibling(number).path(), absent); ++number) {
        try {
            if (is_used(first_.sibling(number))) numbers.insert(number);
        } catch (const std::filesystem::filesystem_error&) {
            // Another user's, or no folder at all.
        }
    }
    return numbers;
}

// Other jobs may share the folders' names, as those of a job array do. One that dies inside MPI_Init has left no mark,
// nor has one whose launcher did not pass the variable on.
bool RunFolders::is_ours(const TraceFolder& folder) const {
    const std::string starter = folder.starter();
    return starter.empty() ? folder.path() == first_.path() || !folder.claimant() : starter == id_;
}

void RunFolders::hold_new() {
    constexpr size_t most_held = 64;  // Each takes a descriptor.
    try {
        for (;; ++next_to_hold_) {
            const TraceFolder folder = first_.sibling(next_to_hold_);
            const std::string starter = folder.starter();
            if (starter == id_) held_.emplace(next_to_hold_, folder.path());
            if (held_.size() > most_held) held_.erase(held_.begin());
            if (starter.empty() && !used_before_.contains(next_to_hold_) && !folder.has_result()) return;
        }
    } catch (const std::exception&) {
        ++next_to_hold_;  // Another user's, or no folder at all.
    }
}

bool RunFolders::settle(const Settings& settings) const {
    std::vector<TraceFolder> folders;
    for (const auto& [number, held] : held_) {
        const TraceFolder folder(held.find());
        std::error_code absent;
        if (folder.path() == held.name()) continue;
        if (folder.starter() == id_) {
            folders.push_back(folder);
        } else if (is_empty(folder.path(), absent)) {
            print_message(stderr, "commtrail: there is no trace: the folder {} was deleted\n", held.name().string());
        }
    }
    for (const unsigned number : used_numbers()) {
        if (!used_before_.contains(number) && is_ours(first_.sibling(number)))
            folders.push_back(first_.sibling(number));
    }
    if (folders.empty()) return !held_.empty();
    // An earlier job may have died hours ago.
    attempt([&] {
        if (!folders.back().has_final_result()) folders.back().note_end_of_job();
    });
    for (const TraceFolder& folder : folders) attempt([&] { settle(folder, settings); });
    return true;
}

void RunFolders::settle(const TraceFolder& folder, const Settings& settings) const {
    if (folder.has_final_result()) {
        recover(folder, folder, settings.reserve);  // Removes what a kill in the last moment has left.
        return;
    }
    // A launcher may return before the ranks that it has killed are gone.
    const auto runs = [&] {
        return std::ranges::count(journal::lives_of(folder.list_journals(), folder.end_of_job()),
                                  journal::Life::running) != 0;
    };
    for (const auto deadline = std::chrono::steady_clock::now() + journal::heartbeat_timeout;
         runs() && std::chrono::steady_clock::now() < deadline;)
        usleep(20'000);
    // On another node, such a rank has left a heartbeat that may still count.
    journal::wait_for_next_heartbeat(folder.list_journals(), folder.end_of_job());
    if (!is_ours(folder)) return;  // It was another's job, still inside MPI_Init.
    const Status status = read_status(folder);
    if (!status.all_finished)
        print_message(stderr, "commtrail: the trace was not finished. Where each rank stopped:\n{}",
                      status_text(status));
    const std::string summary = recover_with_status(folder, folder, settings.reserve, status);
    if (!settings.quiet || !folder.has_final_result()) print_message(stderr, "{}", summary);
}

}  // namespace commtrail::cli
