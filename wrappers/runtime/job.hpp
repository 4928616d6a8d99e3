// This process's place in its job and its trace, from the start of MPI to the conversion at its end.
#pragma once

#include <map>
#include <mutex>

// First, because it sets options for mpi.h.
#include "wrappers/runtime/mpi.hpp"
// The others.
#include "output/convert/finalization.hpp"
#include "wrappers/runtime/clock_sync.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {

struct Agreement;

class Job {
public:
    /// After MPI_Init. The ranks agree on the run's UUID and folder, and compare clocks.
    /// Returns the UUID of the intercommunicator to the parent, for a spawned job.
    Uuid start_world(bool is_spawned);
    /// Inside MPI_Finalize, after the program's own callbacks. `record_end` makes the last records; it is told whether
    /// the trace is converted next, which it is unless other jobs or sessions still add to it.
    void end_world(const std::function<void(bool converts)>& record_end);
    /// `world` is the session's group of mpi://WORLD. Sessions start without any exchange between the ranks.
    void start_session(uint64_t session, MPI_Group world);
    void end_session(uint64_t session);
    /// Ends the trace of a process that cannot convert together with the others. The last such process converts all.
    void leave_trace();
    /// As the process exits.
    void exit();

    bool is_running() { return world_group() != MPI_GROUP_NULL; }
    bool has_sessions();
    /// All processes of the job, in the order of their ranks.
    MPI_Group world_group();
    const Uuid& uuid() const { return uuid_; }
    /// A new identity for each call with one `kind`, the same on all ranks that make those calls in one order.
    Uuid next_of_kind(const Uuid& kind, std::map<Uuid, uint64_t>* counts = nullptr);

    std::atomic<bool> spans_jobs = false;

private:
    void take_place(const Agreement& agreement, int rank, int size);
    void measure_clock();
    void leave_world(bool converts);
    void finish_journal();

    std::mutex mutex_;
    Uuid uuid_;
    /// By session; the world model is 0.
    std::map<uint64_t, MPI_Group> world_groups_;
    std::map<Uuid, uint64_t> counts_;
    std::unique_ptr<MpiTeam> team_;
    std::optional<ClockSync> clocks_;
    Ticks least_latency_{};
    std::optional<Delivery> delivery_;
    int io_root_ = 0;
    bool has_started_ = false;
};

/// Never destroyed.
Job& job();

}  // namespace commtrail
