#include <algorithm>

#include "tests/simulator/rounds.hpp"

#include "dlb/protocol.hpp"
#include "tests/simulator/transport.hpp"

namespace commtrail::simulator {

std::vector<Report> simulate(const Machine& machine, const std::vector<Round>& rounds, Word seed, bool takes_turns) {
    std::vector<Report> reports(rounds.size(), Report(machine.ranks));
    Cluster cluster(machine);
    const auto program = [&](int rank) {
        Transport transport(cluster, rank);
        dlb::Protocol protocol(transport, seed, takes_turns);
        for (size_t number = 0; number < rounds.size(); ++number) {
            const Round& round = rounds[number];
            RankReport& report = reports[number][rank];
            const int64_t operations_before = transport.remote_operations();
            const dlb::Range own = round.hoarder ? dlb::Range{0, round.hoarder == rank ? round.jobs : 0}
                                                 : dlb::share_of(round.jobs, rank, machine.ranks);
            protocol.start(round.numbering, own, round.jobs);
            do {
                report.last_call_at = cluster.now();
                const dlb::Range slice = protocol.give_more(round.at_most);
                if (slice.empty()) break;
                report.slices.push_back(slice);
                report.last_slice_at = cluster.now();
                cluster.spend(round.cost(slice));
            } while (round.quitter != rank);
            report.left_at = cluster.now();
            report.stats = protocol.statistics().stats(cluster.now());
            report.remote_operations = transport.remote_operations() - operations_before;
            protocol.leave();
            transport.settle();
            cluster.barrier();
        }
    };
    cluster.run(program, std::chrono::seconds(1));
    return reports;
}

bool exactly_once(const Report& report, Word jobs) {
    std::vector<dlb::Range> slices;
    for (const RankReport& rank : report) slices.insert(slices.end(), rank.slices.begin(), rank.slices.end());
    std::sort(slices.begin(), slices.end(), [](dlb::Range a, dlb::Range b) { return a.front < b.front; });
    Word next = 0;
    for (const dlb::Range slice : slices) {
        if (slice.front != std::exchange(next, slice.back)) return false;
    }
    return next == jobs;
}

}  // namespace commtrail::simulator
