// Reads the samples of all ranks in step with the events, and sums them by the row of the profile that they fall in.
#pragma once

#include <functional>
#include <queue>
#include <span>

#include "output/model/samples.hpp"
#include "output/stream/trace.hpp"
#include "tools/analysis/frames.hpp"
#include "tools/analysis/profile.hpp"

namespace commtrail::analysis {

/// Where a sample lies, seen from the main thread of its rank.
enum class Part : uint8_t {
    stretch,  ///< In the stretch that leads to the row's call.
    call,
    other_thread,  ///< Another thread was working during that stretch or call.
};

struct SampleSum {
    RowId row = RowId::none;
    Part part = Part::stretch;
    SampleKind kind = SampleKind::running;
    SiteId site = SiteId::none;
    uint32_t count = 0;
    Ticks time{};
};

struct Resources {
    bool is_sampled = false;
    std::vector<uint32_t> cpus;  ///< Those that the main thread and the workers were last allowed to use, in order.
    uint64_t threads = 0;        ///< The most at one time, with those of MPI.
    uint64_t workers = 0;        ///< The most at one time that run the program's code, without the main thread.
    Bytes peak_memory{};
    int perf_error = 0;
};

class SampleSums {
public:
    SampleSums(const Definitions& definitions, const Frames& frames) : definitions_(definitions), frames_(frames) {}

    void open(Trace& trace);
    /// Of the next sample.
    Ticks next_time() const { return next_time_; }
    /// Moves on by one sample. Those that tell the state of a thread are for the caller to `add`.
    std::pair<WorldRank, Sample> take();
    /// With no `row`, the sample is kept until `place` gives one.
    void add(WorldRank rank, const Sample& sample, RowId row, Part part);
    /// No `row` drops them.
    void place(WorldRank rank, RowId row);
    void finish();

    /// After `finish`.
    std::span<const SampleSum> of(RowId row) const;
    /// After `finish`: `change` may alter the time of each sum. Those that are left with none go.
    void correct(const std::function<void(SampleSum&)>& change);
    /// The thread runs, and does not just spin in the OpenMP runtime.
    bool is_work(const Sample& sample) const;
    Ticks length(const Sample& sample) const;

    Table<WorldRank, Resources> resources;

private:
    struct SampledThread {
        bool is_main = false;
        bool is_worker = false;
        Ticks cpus_noted{};
        std::vector<CpuRange> cpus;
    };
    struct Source {
        std::shared_ptr<SampleReader> reader;
        Sample next;
        std::map<uint32_t, SampledThread> threads;  ///< Those alive.
        bool has_main = false;
        uint64_t workers = 0;
        WordPairMap<SampleSum> unplaced;
    };
    using Turn = std::pair<Ticks, WorldRank>;

    static void note_cpus(const SampledThread& thread, Resources& used);
    void read_next(WorldRank rank);
    void note_resources(Source& source, Resources& used, const Sample& sample) const;

    const Definitions& definitions_;
    const Frames& frames_;
    Table<WorldRank, Source> sources_;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
    Ticks next_time_{UINT64_MAX};
    WordPairMap<SampleSum> sums_;
    std::vector<SampleSum> by_row_;
};

}  // namespace commtrail::analysis
