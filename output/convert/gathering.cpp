#include "output/convert/gathering.hpp"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "output/base/error.hpp"
#include "output/folder/staging.hpp"
#include "output/journal/liveness.hpp"
#include "output/journal/local_definitions.hpp"
#include "output/team/collectors.hpp"

namespace commtrail {
namespace fs = std::filesystem;
namespace {

using journal::Life;

/// The live file comes after the others, so a copy that has it is whole. The proof that its process has ended follows.
void add_blobs(const journal::Files& journal, std::vector<Blob>& blobs) {
    const auto add = [&](const fs::path& path) {
        if (fs::exists(path)) blobs.push_back(Blob::of_file(path));
    };
    add(journal.definitions());
    for (const uint64_t segment : journal.segments) add(journal.events(segment));
    add(journal.totals(0));
    add(journal.totals(1));
    add(journal.live());
    if (journal::proven_life(journal) == Life::ended) blobs.push_back({journal.end_mark().filename()});
}

void require_dead(const std::vector<journal::Files>& journals, const TraceFolder& folder) {
    journal::wait_for_next_heartbeat(journals, folder.end_of_job());
    if (std::ranges::count(journal::lives_of(journals, folder.end_of_job()), Life::running) != 0)
        throw Error("the job in {} is still running. Recover once it has ended.", folder.path().string());
}

/// What the root tells the others. The run is nil if there is nothing to gather.
struct Orders {
    Uuid run{};
    std::string scratch{};
    std::string to{};
    bool in_place = true;
};

Orders prepare(const Gathering& gathering) {
    const TraceFolder& from = gathering.from;
    const TraceFolder& to = gathering.to;
    const std::optional<Uuid> run = from.claimant();
    const std::optional<TraceFolder> scratch = from.scratch();
    if (!run || (!scratch && gathering.scratch.empty()) || from.has_final_result()) return {};
    std::error_code absent;
    const bool in_place = fs::equivalent(from.path(), to.path(), absent);
    claim_for_result(to, *run);
    if (from.has_done("pack")) to.is_first_to("pack");
    return {*run, scratch ? scratch->path() : "", fs::absolute(to.path()), in_place};
}

/// Whether this is the only task that reads the node's scratch folder, for as long as `lock` is open.
bool reserve_scratch(const TraceFolder& scratch, File& lock) {
    try {
        lock = File(scratch.lock(), O_RDWR | O_CREAT);
        return lock.try_lock();
    } catch (const Error&) {
        return !journal::Files::list(scratch.journals()).empty();  // Gone, or read-only.
    }
}

/// Notes that this task has done its part, and returns whether it is to convert. The first task does, once all have
/// done theirs or nothing has arrived for a while. A task that comes later than that converts again.
bool meet_other_tasks(const LauncherRank& task, const TraceFolder& folder, bool has_brought_journals) {
    constexpr std::chrono::seconds patience{10};
    std::error_code absent;
    fs::create_directory(folder.recovery_tasks(), absent);
    fs::create_directory(folder.recovery_tasks() / std::to_string(task.rank), absent);
    if (task.rank != 0) return has_brought_journals && folder.has_result() && !folder.has_final_result();
    const auto count = [&](const fs::path& in) { return std::distance(fs::directory_iterator(in, absent), {}); };
    auto deadline = std::chrono::steady_clock::now();
    for (ptrdiff_t seen = 0; count(folder.recovery_tasks()) < task.size && !absent;) {
        if (const ptrdiff_t now = count(folder.recovery_tasks()) + count(folder.journals()); now != seen) {
            seen = now;
            deadline = std::chrono::steady_clock::now() + patience;
        }
        if (std::chrono::steady_clock::now() > deadline) break;
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    fs::remove_all(folder.recovery_tasks(), absent);
    return true;
}

}  // namespace

namespace journal {
COMMTRAIL_FIELDS(Orders, r.run, r.scratch, r.to, r.in_place)
}

void hand_in(const journal::Files& journal, const TraceFolder& folder, std::optional<uint64_t> reserve) {
    const QuietSignals quiet;
    std::vector<Blob> blobs;
    add_blobs(journal, blobs);
    FolderSink sink(folder.journals(), reserve);
    for (const Blob& blob : blobs) sink.take(blob);
    journal.remove();
}

void gather_and_convert(Team& team, const Gathering& gathering,
                        const std::function<void(const TraceFolder&)>& convert) {
    const QuietSignals quiet;
    TeamError team_error(team);
    const std::optional<LauncherRank>& task = gathering.lone_task;
    const TraceFolder& from = gathering.from;
    Orders orders;
    if (team.is_root()) team_error.attempt([&] { orders = prepare(gathering); });
    orders = team.share(orders);
    if (orders.run.is_nil()) {
        const bool speaks_for_host =
            choose_collectors(team, node_of({}), 0, [] { return true; }).collector == team.rank();
        if (speaks_for_host) team_error.attempt([&] { journal::mark_local_ends(from.list_journals()); });
        team_error.require();
        if (team.is_root() && (!task || meet_other_tasks(*task, from, false)))
            team_error.attempt([&] { convert(from); });
        return team_error.require();
    }

    const TraceFolder to(orders.to);
    const TraceFolder scratch = gathering.scratch.empty() ? TraceFolder(orders.scratch)
                                                          : TraceFolder::in_scratch(gathering.scratch, orders.run);
    const Uuid node = node_of(scratch.path());
    File lock;
    const bool speaks_for_node = task ? reserve_scratch(scratch, lock)
                                      : choose_collectors(team, node, 0, [] { return true; }).collector == team.rank();
    std::vector<journal::Files> journals;
    std::vector<Blob> blobs;
    team_error.attempt([&] {
        if (speaks_for_node) journals = journal::Files::list(scratch.journals());
        require_dead(journals, from);
        if (team.is_root() && !orders.in_place && (!task || task->rank == 0)) {
            const std::vector<journal::Files> gathered = journal::Files::list(from.journals());
            require_dead(gathered, from);
            for (const journal::Files& each : gathered) add_blobs(each, blobs);
        }
        for (const journal::Files& each : journals) add_blobs(each, blobs);
    });
    team_error.require();

    const CollectorAssignment assignment =
        choose_collectors(team, node, gathering.collectors, [&] { return to.is_open_to(orders.run); });
    std::optional<FolderSink> sink;
    if (assignment.collector == team.rank() && (!task || !blobs.empty()))
        team_error.attempt([&] { sink.emplace(to.journals(), gathering.reserve); });
    deliver(team, assignment, blobs, sink ? &*sink : nullptr, team_error);
    team_error.require();

    const auto empty_scratch = [&] {
        if (!speaks_for_node) return;
        for (const journal::Files& each : journals) {
            if (orders.in_place && journal::proven_life(each) == Life::ended) each.remove();
        }
        scratch.remove_if_empty();
    };
    // A lone task will not learn how the conversion ends. Its copies are whole.
    if (task) empty_scratch();
    if (team.is_root() && (!task || meet_other_tasks(*task, to, !journals.empty()))) {
        team_error.attempt([&] {
            to.is_first_to("gather");
            convert(to);
        });
    }
    team_error.require();
    if (!task) empty_scratch();
}

}  // namespace commtrail
