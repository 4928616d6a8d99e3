// One location on its way through the trace: its open regions, its current call, and its polls.
#pragma once

#include "output/stream/calls.hpp"
#include "tools/analysis/absences.hpp"
#include "tools/analysis/analysis.hpp"
#include "tools/analysis/counted_calls.hpp"
#include "tools/analysis/schedule.hpp"

namespace commtrail::analysis {

class RmaWaits;

/// Only the outermost MPI call is a Call. Calls from its callbacks have their own rows, but their waits count for it.
class Thread {
public:
    struct Parts {
        Analysis& analysis;
        Schedule& schedule;
        WaitCounter& counter;
        Absences& absences;
        Steps& steps;
        CountedCalls& counted;
        RmaWaits* rma;  ///< Null if the trace has no window.
        FunctionKinds kinds{analysis.definitions};
    };

    Thread(const Parts& parts, LocationId location, bool counts_steps)
        : parts_(parts),
          location_(location),
          chosen_(parts.analysis.includes(location)),
          counts_steps_(counts_steps),
          calls_(parts.kinds) {}

    void advance_to(Ticks time) {
        now_ = std::max(now_, time);
        if (!run_.has_events) [[unlikely]]
            begin();
    }
    void enter(const event::Enter& enter);
    void leave(const event::Leave& leave);
    void add(const event::Dropped& dropped);
    void add(const event::CallTotals& totals);
    void add(const event::Total& total);
    void end();
    /// For the main thread: a sample of any thread of its rank, taken since its last event.
    void add_sample(const Sample& sample);
    /// Fetches what the next event is likely to touch.
    void expect() const {
        const std::span<const Frame> open = calls_.frames();
        __builtin_prefetch(open.data() + open.size());
        if (!open.empty()) __builtin_prefetch(&open.back());
        if (call_) prefetch(*call_);
        if (used_ != nullptr) prefetch(*used_);
    }

    /// Runs `act` inside a call. Some tracers write messages outside all calls, and these get a call of no length.
    template <typename Act>
    void in_call(Act&& act) {
        const bool outside = !call_;
        if (outside) [[unlikely]]
            open_border(end_row());
        eventful_ = true;
        act();
        if (outside) [[unlikely]]
            close_call();
    }
    /// The current call works on that communicator, window or file. Its time goes to the first one that it names.
    void use(Traffic::Object object, uint32_t id, Bytes sent, Bytes received);

    LocationId location() const { return location_; }
    Ticks now() const { return now_; }
    bool in_scope() const { return chosen_ && scope().contains(now_); }
    const CallRef& call() const { return call_; }
    const Run& run() const { return run_; }
    /// Not clamped to the scope.
    Ticks run_end() const { return run_end_; }

private:
    /// What the profile keeps for an open call or region.
    struct Sums {
        RowHandle handle;
        RegionId enclosing = RegionId::none;
        bool owns_call = false;
        Ticks mpi_before{};         ///< `mpi_` when it was entered.
        uint64_t open_regions = 0;  ///< `open_regions_` when it was entered.
        Ticks inside{};             ///< The time in what it encloses.
        // Added to the row at the Leave, when the row has been prefetched.
        Ticks computation{};
        Bytes sent{};
        Bytes received{};
    };
    struct Frame : CallFrame, Sums {};
    /// Fruitless polls in a row.
    struct Polls {
        Ticks begin{};
        Ticks end{};
        Ticks busy{};
        Ticks unscheduled{};  ///< The part of `busy` that no Call stands for yet.
        Ticks unscheduled_begin{};
        RowHandle handle;
        Ticks carried{};  ///< Sites that poll in turn: the part of `busy` that did not fit into their own records.
        RowId unsure = RowId::none;  ///< A probe of a foreign trace, which was fruitless if the same one follows.
        Ticks unsure_time{};
    };

    const Scope& scope() const { return parts_.analysis.scope; }
    Row& row(RowId id) const { return parts_.analysis.profile[id]; }
    RowHandle end_row() const;

    void begin();
    void open_call(const RowHandle& handle);
    void close_call();
    void open_border(const RowHandle& handle);
    void place_samples(const RowHandle& handle);
    void end_run();
    void return_to_mpi();
    bool is_recursive(const Frame& frame) const;
    void leave_call(const Frame& frame, Ticks time);
    void leave_region(const Frame& frame, Ticks time);
    Ticks leave_polls(const Frame& frame, Ticks time);
    void add_polls(Ticks begin, Ticks busy);
    void schedule_polls();

    const Parts& parts_;
    LocationId location_;
    bool chosen_;
    bool counts_steps_;
    bool has_unplaced_samples_ = false;
    bool eventful_ = false;  ///< The current call has done something.
    bool running_ = true;
    RegionId region_ = RegionId::none;  ///< The innermost user region.
    Ticks now_{};
    Ticks mpi_{};
    Ticks left_mpi_{};
    CallRef call_;
    Traffic::ObjectUsage* used_ = nullptr;  ///< The last one.
    CallStack<Frame> calls_;
    RunBounds bounds_;
    Polls polls_;
    Run run_;
    Ticks run_end_{};
    Ticks counted_from_{};  ///< The local calls that totals tell of lie between these two times.
    Ticks counted_until_{};
    RowId dropped_row_ = RowId::none;  ///< The row that a Total belongs to.
    bool follows_dropped_ = false;     ///< The last event was Dropped.
    uint64_t open_regions_ = 0;        ///< A bit for each open user region, by its id modulo 64.
};

}  // namespace commtrail::analysis
