// What one rank is to do, worked out from its events before any traffic starts. Times are in nanoseconds.
#pragma once

#include <array>
#include <cmath>
#include <set>

#include "output/base/spool.hpp"
#include "output/model/definitions.hpp"
#include "output/model/events.hpp"
#include "output/stream/calls.hpp"

namespace commtrail::replay {

enum class CallId : uint32_t {};
/// Where an active request is kept from the step that starts it to the step that completes it.
enum class Slot : uint32_t { none = UINT32_MAX };

enum class Action : uint8_t {
    nothing,
    send,
    receive,
    probe,
    poll,
    complete,
    collective,
    create_comm,
    free_comm,
    // The rest act on a window.
    create_window,
    free_window,
    fence,
    transfer,
    lock,
    unlock,
    flush,
    open_access,
    open_exposure,
    close_access,
    close_exposure,
};

/// One operation. A call is a run of steps, such as the two of a Sendrecv or one for each request of a Waitall.
struct Step {
    Ticks begin{};  ///< Of the recorded call.
    Ticks end{};
    Bytes bytes{};  ///< As recorded: the message, the transfer, the window, or one block of a collective.
    union {
        uint64_t done = 0;         ///< A message: when it completed in the recording.
        uint64_t first_block_run;  ///< A collective's blocks, or the group of an epoch.
        uint64_t polls;
    };
    union {
        uint64_t partner = 0;  ///< A message once it is paired: the index of the other side's step.
        uint64_t request;      ///< A message until then.
        uint64_t ordinal;      ///< A collective: how many came before it in its sequence.
    };
    CallId call{};
    CommId comm = CommId::none;
    Rank peer = Rank::none;  ///< Or the root, or the target.
    Slot slot = Slot::none;
    union {
        Tag tag{};
        uint32_t block_runs;  ///< How many entries of `Script::block_sizes` it has.
    };
    union {
        WindowId window = WindowId::none;
        CommId created;
    };
    uint16_t thread = 0;
    Action action = Action::nothing;
    FunctionKind function = FunctionKind::other;
    union {
        SendMode mode{};
        Operation operation;
        RmaKind kind;
    };
    bool live : 1 = false;        ///< It is replayed. Otherwise its time passes like compute time.
    bool last : 1 = false;        ///< It ends its call.
    bool unfinished : 1 = false;  ///< A receive that never completed, and so has no recorded size.
    bool early : 1 = false;       ///< It completed before its partner began, and might have to wait for it now.
    bool postponed : 1 = false;   ///< It completes in the background: to wait for it would be a deadlock.
    bool in_turn : 1 = false;     ///< Another thread uses the same envelope at the same time.
    bool in_place : 1 = false;
    bool neighbourhood : 1 = false;
    /// A receive whose size is unknown, or a collective whose two block sizes are still the totals sent and received.
    bool estimated : 1 = false;
    bool exclusive : 1 = false;
    bool only_reads : 1 = false;  ///< An atomic with MPI_NO_OP.

    bool is_message() const { return action == Action::send || action == Action::receive; }
    Direction direction() const { return action == Action::send ? Direction::send : Direction::receive; }
    bool is_on_window() const { return action >= Action::create_window; }
    bool blocks() const { return slot == Slot::none; }
};
static_assert(sizeof(Step) == 72);

/// Ways in which a replay differs from its recording. The report counts each.
enum class Remark : uint8_t {
    lone_send,
    lone_receive,
    lone_collective,
    lone_rma,
    cancelled,
    resized,
    estimated_blocks,
    unknown_collective,
    uneven_collective,
    comm_made_early,
    postponed,
    not_ready,
    count,
};

struct Script {
    Spool<Step> steps;
    Spool<event::BlockSizes> block_sizes;
    Table<CallId, CallAtSite> calls;
    std::set<uint16_t> threads{0};
    uint32_t slots = 0;
    Ticks start{};   ///< When MPI_Init returned.
    Ticks finish{};  ///< When MPI_Finalize began, or 0.
    /// How many collectives the rank joins in each sequence.
    std::vector<int64_t> collectives;
    std::array<int64_t, raw(Remark::count)> remarks{};
    bool has_persistent_collectives = false;
    bool has_rejected_calls = false;  ///< MPI has refused their arguments, so they are missing.
    bool has_ready_sends = false;
    bool has_early_steps = false;
    bool has_postponed_waits = false;

    void remark(Remark kind) { ++remarks[raw(kind)]; }
    /// Some are left out because the recording lacks their other side.
    bool has_lone_steps() const {
        return std::any_of(remarks.begin(), &remarks[raw(Remark::lone_rma)] + 1,
                           [](int64_t count) { return count > 0; });
    }
};

/// All members join the collectives of one sequence in the same order. Each communicator has one, then each window.
inline constexpr size_t no_sequence = SIZE_MAX;
inline size_t sequence_of(const Step& step, const Definitions& definitions) {
    if (step.action == Action::fence || step.action == Action::free_window) {
        return definitions.comms.size() + raw(step.window);
    }
    const bool is_collective =
        step.action == Action::collective || step.action == Action::create_comm || step.action == Action::create_window;
    return is_collective ? raw(step.comm) : no_sequence;
}

/// Turns a recorded size into the size to replay.
struct SizeScale {
    double factor = 1;

    Bytes operator()(Bytes recorded) const {
        if (factor == 1) return recorded;
        return {static_cast<uint64_t>(std::min(std::round(static_cast<double>(recorded.value) * factor), 0x1p62))};
    }
};

/// Whether a send might not complete until its receive is posted. The standard promises no buffering, but
/// MPIs give it to the smallest messages, and programs that count on that are replayed as they are.
inline bool may_wait(const Step& send, SizeScale scale) {
    constexpr Bytes always_buffered{256};
    return send.mode == SendMode::synchronous ||
           (send.mode != SendMode::buffered && scale(send.bytes) > always_buffered);
}

inline Ticks nanoseconds(const Timeline& timeline, Ticks time) {
    const Ticks span = timeline.since_begin(time);
    if (timeline.ticks_per_second == 1'000'000'000) return span;
    return {static_cast<uint64_t>(std::min(timeline.seconds(span) * 1e9, 0x1p62))};
}

}  // namespace commtrail::replay
