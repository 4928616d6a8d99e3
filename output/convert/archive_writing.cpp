#include "output/convert/archive_writing.hpp"

#include <cmath>
#include <mutex>
#include <numeric>

#include "output/base/parallel.hpp"
#include "output/team/collectors.hpp"

namespace commtrail {
namespace {

/// What the root asks of one process.
struct Assignment {
    std::string area{};
    uint64_t first_rank = 0;
    uint64_t end_rank = 0;
    uint64_t processes_on_host = 1;
};

}  // namespace

namespace journal {
COMMTRAIL_FIELDS(Assignment, r.area, r.first_rank, r.end_rank, r.processes_on_host)
}

namespace {

/// A rank goes to the process in whose part of the total work its middle lies.
std::vector<std::string> assign(const Definitions& definitions, const std::vector<std::string>& hosts,
                                const std::string& area) {
    constexpr double files_as_events = 2000;
    std::vector<double> work(definitions.processes.size(), files_as_events);
    for (const Location& location : definitions.locations)
        work.at(static_cast<size_t>(raw(location.rank))) += static_cast<double>(location.events);
    const double part = std::accumulate(work.begin(), work.end(), 0.0) / static_cast<double>(hosts.size());
    std::map<std::string, uint64_t> processes_on;
    for (const std::string& host : hosts) ++processes_on[host];

    std::vector<std::string> assignments;
    size_t rank = 0;
    double assigned = 0;
    for (const std::string& host : hosts) {
        const size_t first = rank;
        const size_t number = assignments.size() + 1;
        const double limit = number == hosts.size() ? HUGE_VAL : part * static_cast<double>(number);
        while (rank < work.size() && assigned + work[rank] / 2 <= limit) assigned += work[rank++];
        assignments.push_back(journal::encoded(Assignment{area, first, rank, processes_on[host]}));
    }
    return assignments;
}

Outcome write_ranks(const Assignment& assignment, const otf2::Numbering& numbering, const RankWriter& write_rank,
                    std::optional<uint64_t> reserve) {
    Outcome outcome;
    std::mutex mutex;
    const auto write_one = [&](size_t index) {
        const QuietSignals quiet;
        otf2::Writer writer(assignment.area, otf2::Writer::Part::helper, numbering, reserve);
        const Outcome part = write_rank(static_cast<WorldRank>(assignment.first_rank + index), writer);
        writer.close();
        const std::lock_guard hold(mutex);
        outcome.add(part);
    };
    for_each_in_parallel(assignment.end_rank - assignment.first_rank, write_one, assignment.processes_on_host);
    return outcome;
}

}  // namespace

std::string write_archive(Team& team, Definitions definitions, const RankWriter& write_rank, const Staging* to,
                          std::optional<uint64_t> reserve) {
    const size_t ranks = definitions.processes.size();
    const otf2::Numbering numbering(definitions, definitions.vocabulary, static_cast<uint32_t>(ranks));
    const std::vector<std::string> hosts = team.collect(journal::encoded(node_of({})));
    TeamError team_error(team);
    std::optional<otf2::Writer> primary;
    std::vector<std::string> assignments;
    if (team.is_root()) {
        team_error.attempt([&] {
            primary.emplace(to->area().path(), otf2::Writer::Part::primary, numbering, reserve);
            assignments = assign(definitions, hosts, std::filesystem::absolute(to->area().path()));
        });
    }
    team_error.require();

    const auto assignment = journal::Cursor(team.scatter(std::move(assignments))).take<Assignment>();
    Outcome outcome;
    team_error.attempt([&] { outcome = write_ranks(assignment, numbering, write_rank, reserve); });
    team_error.require();
    team.gather([&](const std::string& below) { outcome.add(journal::Cursor(below).take<Outcome>()); },
                [&] { return journal::encoded(outcome); });

    std::string summary;
    if (team.is_root()) {
        team_error.attempt([&] {
            outcome.complete(definitions, static_cast<int32_t>(ranks));
            primary->write_definitions(definitions);
            primary->close();
            summary = outcome.summary(definitions, to->folder().anchor());
        });
    }
    team_error.require();
    return summary;
}

}  // namespace commtrail
