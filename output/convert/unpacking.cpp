#include "output/convert/unpacking.hpp"

#include "output/base/error.hpp"
#include "output/convert/archive_writing.hpp"

namespace commtrail::pack {

/// In the order of the ranks. Each process has met the flaws of the index.
static std::vector<std::string> flaws_of_all(Team& team, const Trace& trace) {
    std::vector<std::string> all;
    std::set<std::string> seen;
    for (const std::string& message : team.collect(journal::encoded(trace.flaws()))) {
        for (const std::string& flaw : journal::Cursor(message).take<std::vector<std::string>>()) {
            if (seen.insert(flaw).second) all.push_back(flaw);
        }
    }
    return all;
}

Unpacked unpack(Team& team, PackTrace& trace, const std::set<WorldRank>& ranks, const TraceFolder& to,
                std::optional<uint64_t> reserve) {
    const Definitions& definitions = trace.definitions();
    const auto write_rank = [&](WorldRank rank, otf2::Writer& writer) {
        const auto process = ranks.contains(rank) ? trace.process(rank) : nullptr;
        Outcome outcome = process ? Outcome::write_events(*process, writer) : Outcome::write_nothing(rank, writer);
        if (!process && trace.has_part(rank)) {
            outcome.processes[rank] = definitions.processes[rank];
            outcome.locations.push_back({rank});
            outcome.gaps[ranks.contains(rank) ? GapCause{GapKind::damaged, "lost with a damaged pack"}
                                              : GapCause{GapKind::left_out, "not unpacked (--ranks)"}] = {rank};
        }
        // Times count from the same start, whichever ranks are there.
        outcome.begin = definitions.timeline.begin;
        outcome.end = std::max(outcome.end, definitions.timeline.end);
        return outcome;
    };
    const QuietSignals quiet;
    TeamError team_error(team);
    if (team.share(trace.run()) != trace.run())
        team_error.attempt(
            [&] { throw Error("{} is another trace than rank 0 reads", trace.folder().path().string()); });
    team_error.require();
    std::optional<Staging> staging;
    if (team.is_root()) {
        team_error.attempt([&] {
            if (!to.list_journals().empty()) throw Error("{}. Name another folder with -o.", to.why_taken());
            staging.emplace(to, trace.run(), Staging::Kind::final);
        });
    }
    team_error.require();

    Definitions chosen = definitions;
    for (Location& location : chosen.locations) location.events = ranks.contains(location.rank) ? location.events : 0;
    std::string summary = write_archive(team, std::move(chosen), write_rank, staging ? &*staging : nullptr, reserve);
    if (team.is_root()) {
        team_error.attempt([&] {
            if (const auto status = trace.folder().saved_status();
                lacks_events(definitions.gaps) && std::filesystem::exists(status))
                std::filesystem::copy_file(status, staging->area().saved_status());
            staging->publish();
        });
    }
    team_error.require();
    return {std::move(summary), flaws_of_all(team, trace)};
}

}  // namespace commtrail::pack
