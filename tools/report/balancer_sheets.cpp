// What the load balancer did: each rank's work and steals, and who stole from whom.
#include "tools/report/report.hpp"

namespace commtrail::report {

using namespace analysis;

void add_balancer_sheets(Report& report) {
    struct Worker {
        WorldRank rank = WorldRank::none;
        Ticks working{}, stealing{}, terminating{};
        uint64_t attempts = 0, steals = 0, stolen = 0, lost = 0;
    };
    struct PairTotals : Steals::Totals {
        WorldRank thief, victim;
    };

    const Analysis& analysis = report.analysis;
    std::map<WorldRank, Worker> by_rank;
    for (const Row* row : analysis.rows) {
        if (row->kind != FunctionKind::user) continue;
        const std::string_view name = region_name(analysis, row->region);
        const WorldRank rank = analysis.rank(row->location);
        if (name == "dlb work") by_rank[rank].working += row->inclusive;
        if (name == "dlb terminate") by_rank[rank].terminating += row->inclusive;
        if (name == "dlb steal") {
            by_rank[rank].stealing += row->inclusive;
            by_rank[rank].attempts += row->calls;
        }
    }
    std::vector<PairTotals> pairs;
    for (const auto& [who, totals] : analysis.steals.by_pair) {
        const auto [thief, victim] = who;
        if (analysis.scope.includes(thief)) {
            by_rank[thief].steals += totals.steals;
            by_rank[thief].stolen += totals.jobs;
        }
        if (analysis.scope.includes(victim)) by_rank[victim].lost += totals.jobs;
        if (analysis.scope.includes(thief) || analysis.scope.includes(victim)) pairs.push_back({totals, thief, victim});
    }
    std::vector<Worker> workers;
    workers.reserve(by_rank.size());
    for (const auto& [rank, worker] : by_rank) workers.emplace_back(worker).rank = rank;

    report.sheets.push_back(
        SheetOf(report.clock, "balancer", "Load balancer", costliest_first(workers, &Worker::working))
            .column("rank", "Rank", &Worker::rank)
            .column("work_seconds", "Working", &Worker::working)
            .column("steal_seconds", "Stealing", &Worker::stealing)
            .column("terminate_seconds", "Terminating", &Worker::terminating)
            .column("attempts", "Attempts", &Worker::attempts)
            .column("steals", "Steals won", &Worker::steals)
            .column("jobs_stolen", "Jobs stolen", &Worker::stolen)
            .column("jobs_lost", "Jobs lost", &Worker::lost)
            .done());
    report.sheets.push_back(SheetOf(report.clock, "steals", "Steals", costliest_first(pairs, &PairTotals::jobs))
                                .column("thief", "Thief", &PairTotals::thief)
                                .column("victim", "Victim", &PairTotals::victim)
                                .column("steals", "Steals", &PairTotals::steals)
                                .column("jobs", "Jobs", &PairTotals::jobs)
                                .done());
}

}  // namespace commtrail::report
