#include "output/clocks/job_clocks.hpp"

#include "output/clocks/causality.hpp"
#include "output/clocks/clock_fit.hpp"
#include "output/clocks/message_times.hpp"

namespace commtrail {
namespace {

using Corrections = std::vector<ClockCorrection>;

struct RankClock {
    Uuid clock;
    std::vector<ClockOffset> offsets;
    Ticks least_latency;
};

/// What the root asks all ranks to try, or to keep.
struct Proposal {
    Corrections corrections;
    bool is_final = false;
};

}  // namespace

namespace journal {
COMMTRAIL_FIELDS(ClockCorrection, r.start, r.end, r.bends)
COMMTRAIL_FIELDS(RankClock, r.clock, r.offsets, r.least_latency)
COMMTRAIL_FIELDS(Proposal, r.corrections, r.is_final)
}  // namespace journal

namespace {

/// The job's clocks, in the order of their first ranks. Only the root has more than `of_rank`.
struct Census {
    std::vector<uint32_t> of_rank;
    std::vector<ClockLine> lines;
    Ticks least_latency{};

    Census(Team& team, const RankClock& own) {
        std::map<Uuid, uint32_t> numbers;
        for (const std::string& message : team.collect(journal::encoded(own))) {
            const auto rank = journal::Cursor(message).take<RankClock>();
            const auto [known, is_new] = numbers.try_emplace(rank.clock, lines.size());
            of_rank.push_back(known->second);
            if (is_new)
                lines.push_back({rank.offsets.empty() ? ClockCorrection() : ClockCorrection::through(rank.offsets), 2});
            if (rank.least_latency != Ticks{} && (least_latency == Ticks{} || rank.least_latency < least_latency))
                least_latency = rank.least_latency;
        }
        of_rank = team.share(of_rank);
    }
};

/// Collective. Only the root gets the flights of all.
FlightSurvey survey(Team& team, const MessageTimes& times, const Corrections& corrections) {
    QuickestFlights quickest(corrections);
    times.add_flights_to(quickest);
    const uint64_t early = team.all_reduce(quickest.early(), std::plus());
    if (early == 0) return {};
    team.gather(
        [&](const std::string& below) {
            for (const Flight& flight : journal::Cursor(below).take<std::vector<Flight>>()) quickest.add(flight);
        },
        [&] { return journal::encoded(quickest.flights()); });
    return {early, quickest.flights()};
}

MessageTimes read_times(const journal::Files& files, WorldRank rank, const std::vector<uint32_t>& clocks) try {
    MessageTimes times(rank, clocks);
    auto journal = journal::ProcessJournal::open(files, {.life = journal::Life::running});
    journal.running = false;
    if (has_all_messages(journal) && journal.stopped.empty() && journal.damage.empty() && journal.gaps.empty())
        times.read(std::move(journal));
    return times;
} catch (const std::exception&) {
    return {rank, clocks};  // The conversion, which comes next, tells why.
}

}  // namespace

std::vector<ClockOffset> offsets_that_fit_messages(Team& team, const journal::Files& files,
                                                   const journal::Identity& identity, Ticks least_latency) {
    if (!team.any(!identity.offsets.empty())) return {};
    const Census census(team, {identity.clock, identity.offsets, least_latency});
    MessageTimes times = read_times(files, WorldRank{team.rank()}, census.of_rank);
    times.exchange(team);
    Proposal proposal;
    if (team.is_root()) {
        const ClockFit fit = fit_clocks(census.lines, census.least_latency, [&](const Corrections& corrections) {
            team.share(Proposal{corrections, false});
            return survey(team, times, corrections);
        });
        proposal = team.share(Proposal{fit.corrections, true});
    } else {
        while (!(proposal = team.share(Proposal())).is_final) survey(team, times, proposal.corrections);
    }
    const ClockCorrection& own = proposal.corrections[census.of_rank[team.rank()]];
    return own.is_identity() ? identity.offsets : own.offsets();
}

}  // namespace commtrail
