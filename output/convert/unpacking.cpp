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
    // A claim by the same run, with no journals, is that of an earlier attempt.
    if (!to.claim(trace.run()) && (to.has_result() || to.claimant() != trace.run() || !to.list_journals().empty()))
        throw Error("{} already holds a trace. Name another folder with -o.", to.path().string());
    const File held = lock_for_conversion(to);
    const QuietSignals quiet;
    try {
        std::filesystem::remove_all(to.staging());
        std::string summary = write_archive(definitions, write_rank, to, reserve);
        if (const TraceFolder& from = trace.folder(); std::filesystem::exists(from.saved_status()))
            std::filesystem::copy_file(from.saved_status(), TraceFolder(to.staging()).saved_status());
        to.publish();
        to.tidy();
        return summary;
    } catch (const std::exception&) {
        to.tidy();
        throw;
    }
}

}  // namespace commtrail::pack
