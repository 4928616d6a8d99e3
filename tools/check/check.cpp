#include "tools/check/check.hpp"

#include <fmt/format.h>

#include "output/model/definition_labels.hpp"
#include "output/stream/ordered.hpp"
#include "tools/check/collectives.hpp"
#include "tools/check/handles.hpp"
#include "tools/check/messages.hpp"
#include "tools/check/one_sided.hpp"
#include "tools/check/site_arguments.hpp"
#include "tools/text/progress.hpp"

namespace commtrail::checking {
namespace {

using namespace event;

template <typename Body, typename... Bodies>
constexpr bool is_any_of = (std::is_same_v<Body, Bodies> || ...);
/// Through these events, other ranks may learn what a rank has received.
template <typename Body>
constexpr bool tells_others = is_any_of<Body, Send, RmaCollectiveBegin, RmaTransfer, RmaUnlock, RmaSync, RmaGroupSync,
                                        FileOpen, FileClose, IoBegin>;

class Checker {
public:
    explicit Checker(Trace& trace)
        : definitions_(trace.definitions()),
          evidence_{definitions_, recording_tool_of(definitions_), trace.is_live(), common_start(trace)},
          messages_(trace, message_check_, evidence_.start) {
        for (const Location& location : definitions_.locations) {
            threads_.add({location.rank, CallStack<Frame>(kinds_)});
            progress_.grow_to(location.rank);
            evidence_.ranks.grow_to(location.rank).paused = evidence_.start != Ticks{};
        }
        uint32_t number = 0;
        for (const Gap& gap : definitions_.gaps) {
            for (const WorldRank rank : gap.ranks) {
                if (gap.hides_the_end() && evidence_.ranks.contains(rank)) evidence_.ranks[rank].end_is_hidden = true;
                if (gap.kind == GapKind::left_out && evidence_.ranks.contains(rank))
                    evidence_.ranks[rank].paused = true;
            }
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

    CheckResult finish(const Trace& trace, const Suppressions& suppressions) {
        messages_.finish();
        message_check_.finish();
        collectives_.finish();
        unsafe_.finish();
        handles_.finish();
        one_sided_.finish();
        const auto findings = [&](bool suppressed) {
            return evidence_.findings.sorted(definitions_, [&](const Finding& finding) {
                return suppressions.covers(definitions_, finding) == suppressed;
            });
        };
        CheckResult result{findings(false), trace.flaws(), message_check_.count(), collective_check_.count(),
                           findings(true).size()};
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
    struct Frame : CallFrame {
        std::optional<Argument> invalid{};  ///< The first of its arguments that MPI does not allow.
    };
    struct Thread {
        WorldRank rank = WorldRank::none;
        CallStack<Frame> calls;
        SiteArguments arguments{};
        std::vector<MessageCheck::LastReceive> last_receives{};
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
        PersistentArguments persistent{};
    };

    Occurrence here(LocationId at, Ticks time) const {
        const Thread& thread = threads_[at];
        return {thread.rank, thread.calls.call_site(), time};
    }

    static bool has_invalid_argument(const Thread& thread) {
        return !thread.calls.empty() && thread.calls.frames().back().invalid.has_value();
    }

    /// The note for an event about a message.
    template <typename Body>
    MessageCall message_call(Thread& thread, Ticks time, const Body& body) {
        MessageCall call{thread.calls.call_site(), thread.calls.empty() ? time : thread.calls.innermost().begin};
        call.has_invalid_argument = has_invalid_argument(thread);
        const FunctionKind kind = thread.calls.kind();
        const PersistentArguments& persistent = progress_[thread.rank].persistent;
        if constexpr (std::is_same_v<Body, Send>) {
            call.number = ++sends_;
            call.is_synchronous = kind == FunctionKind::synchronous_send || body.mode == SendMode::synchronous;
            call.type = kind == FunctionKind::persistent_start ? persistent.send_type(body.to, body.tag)
                                                               : thread.arguments.of(call).send_type;
        } else if constexpr (is_any_of<Body, Receive, ReceivePost, Probe>) {
            CallArguments arguments;
            call.is_persistent = kind == FunctionKind::persistent_start;
            if constexpr (std::is_same_v<Body, Receive>) {
                // In case it is persistent: only now is its envelope sure to be known.
                call.is_persistent = body.request != RequestId::none && kind != FunctionKind::matched_receive;
                if (call.is_persistent) arguments = persistent.of_receive(body.from, body.tag);
            }
            if (!call.is_persistent) arguments = thread.arguments.of(call);
            call.type = arguments.receive_type;
            call.flags = arguments.flags;
        }
        return call;
    }

    void take(LocationId at, Ticks time, const Argument& argument) {
        Thread& thread = threads_[at];
        if (thread.calls.empty()) return;
        Frame& call = thread.calls.innermost();
        switch (argument.kind) {
            case ArgumentKind::invalid:
                if (!call.invalid) call.invalid = argument;
                return;
            case ArgumentKind::rejected: return reject(here(at, time), call, call.invalid.value_or(argument));
            case ArgumentKind::overlap: return report_overlap(here(at, time), argument);
            case ArgumentKind::persistent_send_type:
            case ArgumentKind::persistent_receive_type: return progress_[thread.rank].persistent.add(argument);
            case ArgumentKind::displacement_unit:
            case ArgumentKind::reach:
            case ArgumentKind::unequal_sizes: return one_sided_.add(at, here(at, time), argument);
            default: return thread.arguments.add(call.call_site(), argument);
        }
    }

    void reject(const Occurrence& at, const Frame& call, const Argument& argument) {
        // A wrong window is an `invalid` argument. Open MPI also gives this class where it cannot make a window.
        if (definitions_.name(argument.text).starts_with("MPI_ERR_WIN:")) return;
        if (argument.kind == ArgumentKind::rejected && one_sided_.explains_failure(at, call.kind)) return;
        evidence_.findings.add(Fault::invalid_argument, at, raw(argument.text),
                               [&] { return argument_text(definitions_, argument); });
    }

    void report_unsafe(const UnsafeCycle& cycle) {
        constexpr size_t most_partners = 5;
        if (evidence_.tool != RecordingTool::commtrail && evidence_.tool != RecordingTool::score_p) return;
        std::vector<Occurrence> calls;
        for (const UnsafeCycle::Side& side : cycle.sides) {
            const Evidence::RankState state = evidence_.state(side.rank);
            if (evidence_.doubt(state.paused || state.hides_messages || state.hides_requests ||
                                state.hides_collectives))
                return;
            if (calls.size() <= most_partners) calls.push_back({side.rank, side.call, side.time});
        }
        evidence_.findings.add(
            cycle.is_collective ? Fault::unsafe_collective : Fault::unsafe_send, calls.front(), raw(cycle.comm),
            [&] { return unsafe_.describe(cycle); }, std::span<const Occurrence>(calls).subspan(1));
    }

    /// The call that has started `request`, as far as that is known.
    Occurrence start_of(WorldRank rank, RequestId request) {
        if (const Message<MessageCall>* message = messages_.open(rank, request))
            return evidence_.occurrence(message->sent.happened() ? message->sent : message->posted);
        const Moment<CollectiveCall>* began = collectives_.open(rank, request);
        return began != nullptr ? evidence_.occurrence(*began) : Occurrence{};
    }

    void report_overlap(const Occurrence& at, const Argument& overlap) {
        const Occurrence other = start_of(at.rank, RequestId{static_cast<uint64_t>(overlap.detail)});
        const bool is_known = other.rank != WorldRank::none;
        evidence_.findings.add(
            Fault::buffer_overlap, at, 0,
            [&] {
                return argument_text(definitions_, overlap) +
                       (is_known ? " of " + call_label(definitions_, other.call) : "");
            },
            std::span(&other, is_known ? 1 : 0));
    }

    void take(LocationId at, Ticks time, const Enter& enter) {
        Thread& thread = threads_[at];
        Frame& call = thread.calls.enter(time, enter);
        call.invalid.reset();
        const FunctionKind kind = call.kind;
        RankProgress& progress = progress_[thread.rank];
        unsafe_.enter(thread.rank, time, kind);
        if (kind == FunctionKind::partitioned_init) progress.persistent.give_up();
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
        const Frame& call = thread.calls.leave(time, leave.unfinished);
        progress.left_open |= call.unfinished;
        if (!call.is_mpi()) return;
        progress.last_call = {thread.rank, call.call_site(), call.begin};
        progress.is_blocked |= call.unfinished;
        progress.ended_mpi |= ends_mpi(call.kind) && !call.unfinished;
        if (call.unfinished && !evidence_.is_live) judge_unfinished(thread, call, progress.last_call);
    }

    void judge_unfinished(Thread& thread, const Frame& call, const Occurrence& at) {
        const std::string awaited = std::exchange(thread.awaited, {});
        std::vector<MessageCheck::LastReceive> receives = std::exchange(thread.last_receives, {});
        // Where the recording stops or has a hole, calls are closed that did return.
        if (evidence_.doubt(evidence_.state(at.rank).end_is_hidden)) return;
        if (call.invalid) return reject(at, call, *call.invalid);
        if (one_sided_.explains_failure(at, call.kind)) return;
        if (definitions_.regions[call.region].name == "MPI_Win_free") one_sided_.ended_in_free(at.rank);
        evidence_.findings.add(Fault::unfinished_call, at, 0, [&] { return "never returns" + awaited; });
        const auto has_request = [](const auto& receive) { return receive.awaited.request != RequestId::none; };
        if (static_cast<size_t>(std::count_if(receives.begin(), receives.end(), has_request)) ==
            messages_.open_receives(at.rank))
            message_check_.ended_in(at.rank, std::move(receives));
    }

    void take(LocationId at, Ticks time, const Awaited& awaited) {
        Thread& thread = threads_[at];
        if (awaited.kind != Awaited::Kind::collective && awaited.received != Bytes{}) {
            const Occurrence posted = start_of(thread.rank, awaited.request);
            thread.last_receives.push_back({posted.rank != WorldRank::none ? posted : here(at, time), awaited});
        }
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
        Thread& thread = threads_[at];
        const CallAtSite call = thread.calls.call_site();
        collectives_.add(at, time, begin,
                         {call, false, block_sizes, thread.arguments.of(call), has_invalid_argument(thread)},
                         thread.calls.kind() == FunctionKind::persistent_start);
        message_check_.races().may_tell_others(thread.rank, time);
    }

    void take(LocationId at, Ticks /*time*/, const BlockSizes& run) {
        if (threads_[at].block_sizes) threads_[at].block_sizes->push_back(run);
    }

    template <typename Body>
    void take(LocationId at, Ticks time, const Body& body) {
        if constexpr (is_any_of<Body, Receive, ReceivePost>) {
            const WorldRank rank = threads_[at].rank;
            const LocationId before = std::exchange(progress_[rank].receiver, at);
            if (before != at && before != LocationId::none) evidence_.ranks[rank].receives_on_threads = true;
        }
        Thread& thread = threads_[at];
        if constexpr (requires { unsafe_.add(thread.rank, time, body); }) unsafe_.add(thread.rank, time, body);
        if constexpr (tells_others<Body>) message_check_.races().may_tell_others(thread.rank, time);
        if constexpr (requires { messages_.add(at, time, body, MessageCall{}); })
            messages_.add(at, time, body, message_call(thread, time, body));
        if constexpr (requires { one_sided_.add(OneSidedCheck::Call{}, body); }) {
            const FunctionKind kind = thread.calls.kind();
            if (!has_invalid_argument(thread))
                one_sided_.add({here(at, time), at, kind, thread.arguments.of(thread.calls.call_site())}, body);
        }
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
    uint32_t sends_ = 0;
    TypeCheck types_{evidence_};
    // A receive whose wildcards are not known is passed as one that has some.
    UnsafeOrder unsafe_{definitions_,
                        kinds_,
                        {.tells_wildcards = true, .is_foreign = evidence_.tool != RecordingTool::commtrail},
                        [this](const UnsafeCycle& cycle) { report_unsafe(cycle); }};
    MessageCheck message_check_{evidence_, types_, unsafe_};
    CollectiveCheck collective_check_{evidence_, types_, unsafe_};
    OneSidedCheck one_sided_{evidence_, types_};
    HandleCheck handles_{evidence_};
    MessageMatcher<MessageCall> messages_;
    CollectiveMatcher<CollectiveCall> collectives_{definitions_, collective_check_, evidence_.start};
};

}  // namespace

CheckResult check_trace(Trace& trace, const Suppressions& suppressions) {
    Checker checker(trace);
    Progress progress("Checking", trace.definitions());
    OrderedEvents(trace).for_each(
        [&](LocationId at, const Event& event) {
            progress.step();
            checker.add(at, event);
        },
        [&](LocationId at) { checker.ended(at); });
    return checker.finish(trace, suppressions);
}

}  // namespace commtrail::checking
