#include "output/convert/unpacking.hpp"

#include "output/base/error.hpp"
#include "output/convert/recovery.hpp"

namespace commtrail::pack {

std::string unpack(PackTrace& trace, const std::set<WorldRank>& ranks, const TraceFolder& to,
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
    if (!to.list_journals().empty()) throw Error("{}. Name another folder with -o.", to.why_taken());
    const QuietSignals quiet;
    const Staging staging(to, trace.run(), Staging::Kind::final);
    std::string summary = write_archive(definitions, write_rank, staging, reserve);
    if (const auto status = trace.folder().saved_status();
        lacks_events(definitions.gaps) && std::filesystem::exists(status))
        std::filesystem::copy_file(status, staging.area().saved_status());
    staging.publish();
    return summary;
}

}  // namespace commtrail::pack
