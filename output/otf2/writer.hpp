// Writes an OTF2 archive. Several writers, in one process or in many, may share the locations of one archive.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "output/base/clock_correction.hpp"
#include "output/otf2/numbering.hpp"
#include "output/stream/trace.hpp"

namespace commtrail::otf2 {

class Writer {
public:
    /// The primary writer is made first and closed last. It creates the archive and writes the definitions.
    enum class Part { primary, helper };

    /// Throws an Error, as all functions here do, at any failure and when a write would take from `reserve`.
    Writer(const std::filesystem::path& folder, Part part, const Numbering& numbering,
           std::optional<uint64_t> reserve = {});
    ~Writer();

    /// Another writer for the same archive.
    std::unique_ptr<Writer> helper() const;

    /// Returns the number of OTF2 events written. `events` are on a clock that `clock` takes to the trace's.
    uint64_t write_location(const Location& location, const Process& process, EventReader& events,
                            const ClockCorrection& clock = {});
    uint64_t write_samples(WorldRank rank, SampleReader& samples, const ClockCorrection& clock = {});
    /// `definitions.locations` and `definitions.samples` hold the counts that those two returned.
    void write_definitions(const Definitions& definitions);
    void close();

private:
    struct State;

    uint64_t write_stream(OTF2_LocationRef id, const ClockCorrection& clock,
                          const std::function<void(OTF2_EvtWriter*)>& write_records);

    std::unique_ptr<State> state_;
};

/// Writes all of any trace into `folder`, on one thread.
void write_archive(Trace& trace, const std::filesystem::path& folder);

}  // namespace commtrail::otf2
