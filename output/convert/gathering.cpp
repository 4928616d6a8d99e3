#include "output/convert/gathering.hpp"

#include "output/base/error.hpp"
#include "output/journal/local_definitions.hpp"
#include "output/team/collectors.hpp"

namespace commtrail {
namespace fs = std::filesystem;
namespace {

/// The live file comes last, so a copy that has it is whole.
void add_blobs(const journal::Files& journal, std::vector<Blob>& blobs) {
    const auto add = [&](const fs::path& path) {
        if (fs::exists(path)) blobs.push_back(Blob::of_file(path));
    };
    add(journal.definitions());
    for (const uint64_t segment : journal.segments) add(journal.events(segment));
    add(journal.live());
}

void require_dead(const std::vector<journal::Files>& journals, const TraceFolder& folder) {
    if (journal::any_is_locked(journals))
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
    if (!run || (!scratch && gathering.scratch.empty()) || from.has_result()) return {};
    std::error_code absent;
    const bool in_place = fs::equivalent(from.path(), to.path(), absent);
    require_dead(from.list_journals(), from);
    if (!in_place && !to.claim(*run) && (to.has_result() || to.claimant() != run))
        throw Error("{} already holds a trace. Name another folder with -o.", to.path().string());
    if (from.has_done("pack")) to.is_first_to("pack");
    return {*run, scratch ? scratch->path() : "", fs::absolute(to.path()), in_place};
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
    Orders orders;
    if (team.is_root()) team_error.attempt([&] { orders = prepare(gathering); });
    orders = team.share(orders);
    if (orders.run.is_nil()) {
        if (team.is_root()) team_error.attempt([&] { convert(gathering.from); });
        return team_error.require();
    }

    const TraceFolder to(orders.to);
    const TraceFolder scratch = gathering.scratch.empty() ? TraceFolder(orders.scratch)
                                                          : TraceFolder::in_scratch(gathering.scratch, orders.run);
    const Uuid node = node_of(scratch.path());
    const bool speaks_for_node = choose_collectors(team, node, 0, [] { return true; }).collector == team.rank();
    std::vector<journal::Files> journals;
    std::vector<Blob> blobs;
    team_error.attempt([&] {
        if (speaks_for_node) journals = journal::Files::list(scratch.journals());
        require_dead(journals, gathering.from);
        if (team.is_root() && !orders.in_place) {
            for (const journal::Files& each : journal::Files::list(gathering.from.journals())) add_blobs(each, blobs);
        }
        for (const journal::Files& each : journals) add_blobs(each, blobs);
    });
    team_error.require();

    const CollectorAssignment assignment =
        choose_collectors(team, node, gathering.collectors, [&] { return to.is_open_to(orders.run); });
    std::optional<FolderSink> sink;
    if (assignment.collector == team.rank())
        team_error.attempt([&] { sink.emplace(to.journals(), gathering.reserve); });
    deliver(team, assignment, blobs, sink ? &*sink : nullptr, team_error);
    team_error.require();

    if (team.is_root()) {
        team_error.attempt([&] {
            to.is_first_to("gather");
            convert(to);
        });
    }
    team_error.require();
    if (!orders.in_place || !speaks_for_node) return;
    for (const journal::Files& each : journals) each.remove();
    scratch.remove_if_empty();
}

}  // namespace commtrail
