// Runs the balancer's protocol on a simulated cluster, and reports its steals and how long it takes to terminate.
#include <fmt/format.h>

#include <array>

#include "tests/simulator/rounds.hpp"

namespace {

using namespace commtrail;
using namespace commtrail::simulator;
using namespace std::chrono_literals;

constexpr int ranks_per_node = 32;
constexpr Word jobs_per_rank = 100;
constexpr Time mean_cost = 100us;

double microseconds(Time time) { return std::chrono::duration<double, std::micro>(time).count(); }

/// Between a half and one and a half of the mean.
Time random_cost(dlb::Range slice) {
    return mean_cost / 2 + Time(dlb::hash_of(std::array{slice.front}) % mean_cost.count());
}

bool report_on(const char* workload, int ranks, const Round& round) {
    const Report report = simulate({.ranks = ranks, .ranks_per_node = ranks_per_node, .slack = 2us}, {round})[0];
    Time work{}, last_slice{}, end{};
    int64_t won = 0, remote = 0, operations = 0;
    for (const RankReport& rank : report) {
        for (const dlb::Range slice : rank.slices) work += round.cost(slice);
        last_slice = std::max(last_slice, rank.last_slice_at);
        end = std::max(end, rank.left_at);
        won += rank.stats.steals_won;
        remote += rank.stats.steals_remote;
        operations += rank.remote_operations;
    }
    Time termination{};
    for (const RankReport& rank : report)
        termination = std::max(termination, rank.left_at - std::max(last_slice, rank.last_call_at));
    fmt::print("{:<16} {:>6} {:>10} {:>13} {:>19.1f} {:>15.0f} {:>9.0f} {:>10.3f}\n", workload, ranks, won, remote,
               static_cast<double>(operations) / ranks, microseconds(termination), microseconds(end),
               microseconds(work) / (ranks * microseconds(end)));
    std::fflush(stdout);
    return exactly_once(report, round.jobs);
}

}  // namespace

int main() {
    const Machine machine;
    fmt::print("SIMULATED: {} ranks a node, {} jobs a rank, {} us a job on average.\n", ranks_per_node, jobs_per_rank,
               microseconds(mean_cost));
    fmt::print("A shared word takes {} ns, the network {} ns one way, and a node {} ns for each remote operation.\n",
               machine.memory_access.count(), machine.latency.count(), machine.service.count());
    fmt::print("Termination is the longest that a rank waits for its 0 after the last job is handed out.\n\n");
    fmt::print(
        "workload          ranks steals won between nodes remote ops per rank termination, us round, us "
        "efficiency\n");
    bool correct = true;
    for (const int ranks : {256, 2048, 16384}) {
        const Word jobs = jobs_per_rank * ranks;
        const auto ramp = [jobs](dlb::Range slice) { return Time(2 * mean_cost.count() * slice.front / jobs); };
        correct &= report_on("random costs", ranks, {.jobs = jobs, .cost = random_cost});
        correct &= report_on("rising costs", ranks, {.jobs = jobs, .cost = ramp});
        correct &= report_on("all on one rank", ranks, {.jobs = jobs, .cost = random_cost, .hoarder = 0});
    }
    if (!correct) fmt::print("WRONG: a job was lost, or handed out twice.\n");
    return correct ? 0 : 1;
}
