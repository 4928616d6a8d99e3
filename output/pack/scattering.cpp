#include "output/pack/scattering.hpp"

#include "output/base/host.hpp"
#include "output/pack/pack_trace.hpp"
#include "output/team/collectors.hpp"

namespace commtrail::pack {

std::unique_ptr<Trace> open_together(Team& team, const TraceFolder& folder) {
    const auto sees_packs = [&] {
        std::error_code unreadable;
        return std::filesystem::is_regular_file(folder.pack_index(), unreadable);
    };
    if (!team.share(team.is_root() && sees_packs())) return nullptr;
    TeamError team_error(team);
    std::string bytes;
    if (team.is_root()) team_error.attempt([&] { Blob::of_file(folder.pack_index()).read(0, UINT64_MAX, bytes); });
    Blob index = Blob::of_bytes(team.broadcast(std::move(bytes)));
    index.name = folder.pack_index();
    std::unique_ptr<PackTrace> trace;
    std::optional<HoldingSink> own;
    team_error.attempt([&] {
        trace = std::make_unique<PackTrace>(folder, index);
        own.emplace(temporary_folder(), 0);
    });
    team_error.require();

    const CollectorAssignment assignment = choose_collectors(team, node_of({}), 0, sees_packs);
    for (const int rank : assignment.senders) {
        Blob part;
        team_error.attempt([&] { part = trace->stored_part(WorldRank{rank}); });
        send_blobs(team, rank, {&part, 1}, team_error);
    }
    if (assignment.collector != team.rank()) {
        receive_blobs(team, assignment.collector, &*own, team_error);
        trace->supply(WorldRank{team.rank()}, own->blob());
    }
    team_error.require();
    return trace;
}

}  // namespace commtrail::pack
