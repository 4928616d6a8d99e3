#include "output/clocks/clock_alignment.hpp"

namespace commtrail {
namespace {

using journal::PlacedJournal;

/// Of the processes that share a clock, the one that knows most about it speaks for all.
bool knows_more(const PlacedJournal& a, const PlacedJournal& b) {
    const auto knowledge = [](const PlacedJournal& of) {
        const auto [first, latest] = of.calibration();
        return std::pair(of.journal.identity().offsets.size(), latest.monotonic_ns - first.monotonic_ns);
    };
    return knowledge(a) > knowledge(b);
}

ClockCorrection line_of(const PlacedJournal& process, const PlacedJournal& reference) {
    const journal::Identity& identity = process.journal.identity();
    const size_t measured = offsets_to_trace(identity).size();
    if (measured >= 2 || &process == &reference) return process.measured_clock();
    const auto by_date = [&](const ClockSample& sample) {
        const Ticks on_trace = reference.measured_clock().to_trace(reference.ticks_at(sample.date_ns));
        return ClockOffset{sample.ticks, static_cast<int64_t>((on_trace - sample.ticks).value)};
    };
    const auto [first, latest] = process.calibration();
    ClockCorrection line{by_date(first), by_date(latest)};
    if (measured == 1) {
        const ClockOffset& start = identity.offsets.front();
        const auto error = static_cast<int64_t>((line.to_trace(start.local) - start.local).value) - start.offset;
        line.start.offset -= error;
        line.end.offset -= error;
    }
    // No two real clocks differ so much: the date was set meanwhile.
    if (line.end.local <= line.start.local || !(line.slope() > -0.99 && line.slope() < 99)) {
        line.end = {line.start.local + Ticks{1}, line.start.offset};
    }
    return line;
}

}  // namespace

std::span<const ClockOffset> offsets_to_trace(const journal::Identity& identity) {
    // A spawned job measures against its own first rank, which is not the trace's.
    return std::span(identity.offsets).first(identity.job == identity.run ? identity.offsets.size() : 0);
}

const PlacedJournal& align_clocks(std::span<PlacedJournal* const> processes) {
    std::map<Uuid, const PlacedJournal*> speakers;
    for (const PlacedJournal* process : processes) {
        const PlacedJournal*& speaker = speakers[process->journal.identity().clock];
        if (speaker == nullptr || knows_more(*process, *speaker)) speaker = process;
    }
    const PlacedJournal* reference = nullptr;
    for (const PlacedJournal* process : processes) {
        // A journal whose identity is lost has no clock.
        if (reference == nullptr || reference->journal.identity().clock.is_nil())
            reference = speakers[process->journal.identity().clock];
    }
    std::map<Uuid, ClockCorrection> lines;
    for (const auto& [clock, speaker] : speakers)
        lines[clock] = clock.is_nil() ? ClockCorrection() : line_of(*speaker, *reference);
    for (PlacedJournal* process : processes) process->clock = lines[process->journal.identity().clock];
    return *reference;
}

}  // namespace commtrail
