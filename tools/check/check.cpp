#include "tools/check/check.hpp"

#include <fmt/core.h>

#include "output/model/definition_labels.hpp"
#include "output/stream/ordered.hpp"
#include "tools/check/collectives.hpp"
#include "tools/check/handles.hpp"
#include "tools/check/messages.hpp"
#include "tools/text/progress.hpp"

namespace commtrail::checking {
namespace {

using namespace event;

class Checker {
public:
    explicit Checker(Trace& trace)
        : definitions_(trace.definitions()),
          evidence_{definitions_, recording_tool_of(definitions_), trace.is_live(), common_start(trace)},
          messages_(trace, message_check_, evidence_.start) {
        for (const Location& location : definitions_.locations) {
            threads_.add({location.rank, CallStack(kinds_)});
            progress_.grow_to(location.rank);
            evidence_.ranks.grow_to(location.rank).paused = evidence_.start != Ticks{};
        }
        uint32_t number = 0;
        for (const Gap& gap : definitions_.gaps) {
            if (trace.is_live() || gap.kind == GapKind::note) continue;
            evidence_.findings.add(Fault::gap, {}, number++, [&] { return printable(gap.sentence); });
        }
    }

    void add(LocationId at, const Event& event) {
        std::visit([&](const auto& body) { this->take(at, event.time, body); }, event.body);
    }

    void ended(LocationId at) {
        const WorldRank rank = threads_[at].rank;
        if (live_.end_thread(rank)) judge_end(rank);
        messages_.ended(at);
        collectives_.ended(at);
    }

    CheckResult finish(const Trace& trace) {
        messages_.finish();
        collectives_.finish();
        handles_.finish();
        CheckResult result{evidence_.findings.sorted(definitions_), trace.flaws(), message_check_.count(),
                           collective_check_.count()};
        if (trace.is_live()) result.notes.emplace_back("The job is still running, so what is unfinished is no fault.");
        if (evidence_.skew > Ticks{}) {
            result.notes.push_back(fmt::format("EZTrace's clocks differ between ranks: messages arrive up to {} early.",
                                               seconds_label(definitions_.timeline.seconds(evidence_.skew))));
        }
        if (evidence_.doubts > 0) {
            result.notes.push_back(fmt::format("Events that were not recorded leave {} in doubt.",
                                               count_label(evidence_.doubts, "operation")));
        }
        return result;
    }

private:
    struct Thread {
        WorldRank rank = WorldRank::none;
        CallStack<> calls;
        std::string awaited{};  ///< What the innermost call waits for, if it never returns.
        std::shared_ptr<std::vector<BlockSizes>> block_sizes{};  ///< Of the collective that began last.
    };
    struct RankProgress {
        bool has_events = false;
        bool started_mpi = false;
        bool ended_mpi = false;
        bool left_open = false;   ///< Its events end inside a region.
        bool is_blocked = false;  ///< They end inside an MPI call.
        Occurrence last_call{};
        LocationId receiver = LocationId::none;  ///< The thread that last received.
    };

    Occurrence here(LocationId at, Ticks time) const {
        const Thread& thread = threads_[at];
        return {thread.rank, thread.calls.call_site(), time};
    }

    void take(LocationId at, Ticks time, const Enter& enter) {
        Thread& thread = threads_[at];
        const FunctionKind kind = thread.calls.enter(time, enter).kind;
        RankProgress& progress = progress_[thread.rank];
        progress.has_events = true;
        progress.started_mpi |= starts_mpi(kind);
        Evidence::RankState& state = evidence_.ranks[thread.rank];
        state.finalizes |= ends_mpi(kind);
        state.hides_messages |= hides_messages(evidence_.tool, kind);
        state.hides_requests |= hides_requests(evidence_.tool, kind);
    }

    void take(LocationId at, Ticks time, const Leave& leave) {
        Thread& thread = threads_[at];
        RankProgress& progress = progress_[thread.rank];
        const CallFrame& call = thread.calls.leave(time, leave.unfinished);
        progress.left_open |= call.unfinished;
        if (!call.is_mpi()) return;
        progress.last_call = {thread.rank, call.call_site(), call.begin};
        progress.is_blocked |= call.unfinished;
        progress.ended_mpi |= ends_mpi(call.kind) && !call.unfinished;
        if (call.unfinished && !evidence_.is_live) {
            evidence_.findings.add(Fault::unfinished_call, progress.last_call, 0,
                                   [&] { return "never returns" + thread.awaited; });
            thread.awaited.clear();
        }
    }

    void take(LocationId at, Ticks time, const Awaited& awaited) {
        Thread& thread = threads_[at];
        if (awaited.kind == Awaited::Kind::message) {
            const WorldRank from = definitions_.world_rank(awaited.comm, thread.rank, awaited.peer);
            thread.awaited =
                "; it waits for a message " + envelope_label(definitions_, "from", from, awaited.tag, awaited.comm);
        } else if (awaited.kind == Awaited::Kind::collective && awaited.comm != CommId::none) {
            thread.awaited = "; it waits on " + comm_label(definitions_, awaited.comm);
            collectives_.add(at, time, end_of(awaited), {here(at, time).call, true});
        } else if (awaited.comm != CommId::none) {
            const WorldRank peer = definitions_.world_rank(awaited.comm, thread.rank, awaited.peer);
            const bool is_message = awaited.tag != Tag::none;
            thread.awaited = "; it waits for a request " +
                             (is_message ? envelope_label(definitions_, "to or from", peer, awaited.tag, awaited.comm)
                                         : "on " + comm_label(definitions_, awaited.comm));
        }
    }

    void take(LocationId at, Ticks time, const Recording& recording) {
        if (recording.on) return;
        evidence_.ranks[threads_[at].rank].paused = true;
        evidence_.findings.add(Fault::gap, here(at, time), pause_subject, [&] {
            return "pauses its recording after " +
                   seconds_label(definitions_.timeline.seconds(definitions_.timeline.since_begin(time)));
        });
    }

    void take(LocationId at, Ticks time, const CollectiveBegin& begin) {
        auto& block_sizes = threads_[at].block_sizes;
        // The matcher may still hold the block sizes of the last one.
        if (block_sizes.use_count() != 1) block_sizes = std::make_shared<std::vector<BlockSizes>>();
        block_sizes->clear();
        const CallStack<>& calls = threads_[at].calls;
        collectives_.add(at, time, begin, {calls.call_site(), false, block_sizes},
                         calls.kind() == FunctionKind::persistent_start);
    }

    void take(LocationId at, Ticks /*time*/, const BlockSizes& run) {
        if (threads_[at].block_sizes) threads_[at].block_sizes->push_back(run);
    }

    template <typename Body>
    void take(LocationId at, Ticks time, const Body& body) {
        if constexpr (std::is_same_v<Body, Receive> || std::is_same_v<Body, ReceivePost>) {
            const WorldRank rank = threads_[at].rank;
            const LocationId before = std::exchange(progress_[rank].receiver, at);
            if (before != at && before != LocationId::none) evidence_.ranks[rank].receives_on_threads = true;
        }
        if constexpr (requires { messages_.add(at, time, body, CallAtSite{}); })
            messages_.add(at, time, body, here(at, time).call);
        if constexpr (requires { collectives_.add(at, time, body, CollectiveCall{}); })
            collectives_.add(at, time, body, {here(at, time).call});
        if constexpr (requires { handles_.add(Occurrence{}, body); }) handles_.add(here(at, time), body);
    }

    /// Some tools record neither MPI_Init nor MPI_Finalize.
    void judge_end(WorldRank rank) {
        const RankProgress& progress = progress_[rank];
        if (progress.ended_mpi || (progress.has_events && !progress.started_mpi && !progress.left_open)) return;
        if (evidence_.ranks[rank].paused && !progress.left_open && evidence_.tool != RecordingTool::commtrail) return;
        evidence_.ranks[rank].cut_short = true;
        const bool is_told_already = progress.is_blocked && lacks_events(definitions_.gaps);
        if (evidence_.is_live || is_told_already) return;
        const Occurrence last{rank, progress.last_call.call,
                              std::max(progress.last_call.time, definitions_.timeline.begin)};
        evidence_.findings.add(Fault::gap, last, end_subject, [&] {
            return last.call.region == RegionId::none
                       ? "has no MPI call in the trace"
                       : "makes its last recorded call, and does not finish MPI_Finalize";
        });
    }

    static constexpr uint32_t pause_subject = UINT32_MAX;
    static constexpr uint32_t end_subject = UINT32_MAX - 1;

    const Definitions& definitions_;
    Evidence evidence_;
    FunctionKinds kinds_{definitions_};
    Table<LocationId, Thread> threads_;
    Table<WorldRank, RankProgress> progress_;
    LiveProcesses live_{definitions_};
    MessageCheck message_check_{evidence_};
    CollectiveCheck collective_check_{evidence_};
    HandleCheck handles_{evidence_};
    MessageMatcher<CallAtSite> messages_;
    CollectiveMatcher<CollectiveCall> collectives_{definitions_, collective_check_, evidence_.start};
};

}  // namespace

CheckResult check_trace(Trace& trace) {
    Checker checker(trace);
    Progress progress("Checking", trace.definitions());
    OrderedEvents(trace).for_each(
        [&](LocationId at, const Event& event) {
            progress.step();
            checker.add(at, event);
        },
        [&](LocationId at) { checker.ended(at); });
    return checker.finish(trace);
}

}  // namespace commtrail::checking
