// A trace as the tools see it, whatever it is stored in: journals, packs, or anyone's OTF2 archive.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail {

/// The events of one location, on the trace's common clock. Every id in them is in the definitions, or none where
/// `events.hpp` allows it.
class EventReader {
public:
    virtual ~EventReader() = default;
    /// Replaces `batch` with about `limit` more events, at least one. False at the end.
    virtual bool read(std::vector<Event>& batch, size_t limit) = 0;
};

class NoEvents : public EventReader {
public:
    bool read(std::vector<Event>& batch, size_t /*limit*/) override {
        batch.clear();
        return false;
    }
};

/// The flaw of a trace that defines no MPI function, or in which none is called.
inline constexpr std::string_view no_mpi_calls = "The trace has no MPI calls.";

class SampleReader;

class Trace {
public:
    virtual ~Trace() = default;
    virtual const Definitions& definitions() const = 0;
    /// Readers of all locations may be open at once, on different threads. They must not outlive the trace.
    virtual std::unique_ptr<EventReader> events(LocationId location) = 0;
    /// What the threads of `rank` were doing. Null if the rank was not sampled. See samples.hpp.
    virtual std::shared_ptr<SampleReader> samples(WorldRank /*rank*/) { return nullptr; }
    /// What reading has found wrong so far, a sentence each: damage, regions that do not nest, duplicates.
    virtual std::vector<std::string> flaws() const = 0;
    /// The job was still running when the trace was opened. Open it again to see more.
    virtual bool is_live() const { return false; }
};

struct ReadOptions {
    /// A source may skip events before this time, and then the calls that enclose it too.
    Ticks from{};
};

/// Calls `visit(event)` for each event of `location`.
template <typename Visit>
void for_each_event(Trace& trace, LocationId location, Visit&& visit) {
    constexpr size_t fits_first_level_cache = 256;
    const std::unique_ptr<EventReader> reader = trace.events(location);
    for (std::vector<Event> batch; reader->read(batch, fits_first_level_cache);) {
        for (const Event& event : batch) visit(event);
    }
}

}  // namespace commtrail
