// One MPI call and the calls that it depends on. It lives while a message, a collective or a later call needs it.
#pragma once

#include "tools/analysis/critical_path.hpp"
#include "tools/analysis/prediction.hpp"

namespace commtrail::analysis {

enum class WaitKind : uint8_t { late_sender, late_receiver, collective, rma, init_finalize };
inline constexpr size_t wait_kinds = 5;

/// Entering or leaving a user region counts as a call of no length. A Call without a location is a join: it stands for
/// all its inputs, such as the members of a collective.
struct Call : Pooled<Call> {
    struct Cause {
        Shared<Call> call;
        WaitKind kind = WaitKind::late_sender;
    };

    LocationId location = LocationId::none;
    RowId row = RowId::none;
    ContextId context = ContextId::none;
    FunctionKind kind = FunctionKind::user;
    bool closed = false;
    bool starts_run = false;  ///< Of its location: MPI_Init.
    bool ends_run = false;    ///< Of its location: MPI_Finalize, or the last event.
    int32_t unanswered = 0;   ///< Its messages and collectives whose other side is not known yet.
    Ticks enter{};
    Ticks leave{};            ///< The latest of times while it is open.
    Ticks waiting_since{};    ///< Earlier than `enter` if a tight loop of polls leads to this call.
    float idle_share = 0;     ///< Of that loop: the part that lies between the polls.
    Ticks spun{};             ///< The time between those polls that proved to be waiting.
    Usage* object = nullptr;  ///< Of its first communicator, window or file.
    Cause needed;             ///< The latest call without which MPI's rules forbid this one to return.
    Cause awaited;            ///< The latest call that MPI was free to wait for, and that began before this returned.

    // Set by the Schedule.
    enum class Stage : uint8_t { queued, started, finishing, finished };
    Stage stage = Stage::queued;
    Call* next = nullptr;  ///< On its location.
    Ticks ideal_enter{};
    ScheduleLog::StepId step = ScheduleLog::StepId::none;
    std::vector<Shared<Call>> inputs;  ///< The calls that it depends on, until it is finished.
    size_t inputs_started = 0;         ///< The first so many are known to have started.
    Path path;                         ///< Up to `enter`.

    bool answered() const { return closed && unanswered == 0; }

    void depend_on(const Shared<Call>& other) {
        if (stage != Stage::finished) inputs.push_back(other);
    }
    /// Makes `other` the cause if it is the latest so far, and late at all.
    void blame(Cause& cause, const Shared<Call>& other, WaitKind wait) const {
        if (other->enter > (cause.call ? cause.call->enter : waiting_since)) cause = {other, wait};
    }
    void need(const Shared<Call>& other, WaitKind wait) {
        depend_on(other);
        blame(needed, other, wait);
    }
    void await(const Shared<Call>& other, WaitKind wait) {
        depend_on(other);
        blame(awaited, other, wait);
    }
    /// Calls `visit(cause, wait)` for the `needed` cause, and for the time after that for the `awaited` one. Returns
    /// when the waiting ended.
    template <typename Visit>
    Ticks for_each_wait(Visit&& visit) const {
        Ticks reached = waiting_since;
        for (const Cause* cause : {&needed, &awaited}) {
            if (!cause->call || cause->call->enter <= reached) continue;
            const Ticks until = std::min(cause->call->enter, leave);
            visit(*cause, Stretch{location, reached, until});
            reached = until;
        }
        return reached;
    }
    /// Calls may be each other's causes, and would then never be dropped.
    void forget_causes() {
        needed.call = {};
        awaited.call = {};
    }

    Shared<Call> clear() {
        forget_causes();
        // The memory for a large collective would otherwise stay allocated in every call of the pool.
        if (constexpr size_t usual = 16; inputs.capacity() > usual) inputs = std::vector<Shared<Call>>();
        inputs.clear();
        path = {};
        location = LocationId::none;
        closed = starts_run = ends_run = false;
        unanswered = 0;
        spun = {};
        inputs_started = 0;
        step = ScheduleLog::StepId::none;
        object = nullptr;
        stage = Stage::queued;
        next = nullptr;
        return {};
    }
};
using CallRef = Shared<Call>;

}  // namespace commtrail::analysis
