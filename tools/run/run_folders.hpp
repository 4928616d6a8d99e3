// The trace folders of one `commtrail run`. Its command may start several jobs, which take DIR, DIR-2 and so on.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "output/folder/folder.hpp"
#include "output/folder/settings.hpp"
#include "output/journal/held_folder.hpp"

namespace commtrail::cli {

/// Does `work`, and only prints its error: once the command has ended, nothing may replace its exit status.
void attempt(const std::function<void()>& work);

/// Whether a job has claimed the folder, or has left journals there before it could.
bool is_used(const TraceFolder& folder);

class RunFolders {
public:
    /// Before the command starts. Sets the variable by which its jobs mark the folders that they claim.
    explicit RunFolders(TraceFolder first);

    /// While the command runs: holds the folders that its jobs have claimed, so that a rename does not hide them.
    void hold_new();
    /// Once the command has ended: recovers each of its jobs that has died, and says where its ranks stopped. False if
    /// no job has left anything.
    bool settle(const Settings& settings) const;

private:
    /// Each number whose folder is used, up to the first sibling that does not exist.
    std::set<unsigned> used_numbers() const;
    bool is_ours(const TraceFolder& folder) const;
    void settle(const TraceFolder& folder, const Settings& settings) const;

    TraceFolder first_;
    std::string id_ = Uuid::random().text();
    std::set<unsigned> used_before_ = used_numbers();
    std::map<unsigned, HeldFolder> held_;
    unsigned next_to_hold_ = 1;
};

}  // namespace commtrail::cli
