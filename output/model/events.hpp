// The one stream type: every source yields these events, and the OTF2 writer and all tools consume them.
//
// On a location time never decreases, and Enter and Leave nest. What a call starts bears the time of its Enter, and
// what it completes the time of its Leave. A call that failed, or whose peer is MPI_PROC_NULL, has no message.
#pragma once

#include <variant>

#include "commset/ids.hpp"

namespace commtrail {

enum class Operation : uint8_t {
    barrier,
    bcast,
    gather,
    gatherv,
    scatter,
    scatterv,
    allgather,
    allgatherv,
    alltoall,
    alltoallv,
    alltoallw,
    allreduce,
    reduce,
    reduce_scatter,
    scan,
    exscan,
    reduce_scatter_block,
    create_handle,  ///< Of a communicator or window.
    destroy_handle,
};

enum class SendMode : uint8_t { standard, buffered, synchronous, ready };
enum class Direction : uint8_t { send, receive };
enum class RmaKind : uint8_t { put, get, accumulate, get_accumulate, fetch_and_op, compare_and_swap };
enum class RmaStage : uint8_t { local, remote };
enum class Access : uint8_t { read_only, write_only, read_write };
enum class Whence : uint8_t { start, current, end };
enum class ArgumentKind : uint8_t;  ///< See arguments.hpp.
/// What a `Total` measures. The numbers are stored.
enum class Measure : uint8_t {
    sent,
    received,
    computation,

    inclusive,
    mpi_inside,
    fruitless_polls,
    polling,
    in_gaps,  ///< The part of the time that short local calls took between stored calls.
};

namespace event {

// The life of a process, on its thread 0.
struct ProgramBegin {};
struct ProgramEnd {};
/// Recording pauses or resumes. Events between `on = false` and `on = true` are missing.
struct Recording {
    bool on = true;
};

/// With `polls` > 0 this stands for that many fruitless polls from one site, which spent `busy` in MPI; the rest of
/// the time until Leave is the program's own. When sites poll in turn, their calls follow one another and together
/// cover the run of polls, so one call's `busy` may be longer than the call.
struct Enter {
    RegionId region = RegionId::none;
    SiteId site = SiteId::none;
    uint64_t polls = 0;
    Ticks busy{};
};
struct Leave {
    RegionId region = RegionId::none;
    bool unfinished = false;  ///< The call never returned, and is closed where the recording ends.
};

// Messages. `request` is none in a blocking call. A persistent request is a new request at each start.
struct Send {
    CommId comm = CommId::none;
    Rank to = Rank::none;
    Tag tag = Tag::none;
    SendMode mode = SendMode::standard;  ///< Set in MPI_Start and MPI_Startall only; elsewhere the region tells.
    Bytes bytes{};
    RequestId request = RequestId::none;
};
/// Also when an active send request is freed.
struct SendComplete {
    RequestId request = RequestId::none;
};
/// A nonblocking receive starts, or a matched probe succeeds. OTF2 keeps `comm`, `from` and `tag` only for receives
/// that never complete: otherwise take them from the Receive.
struct ReceivePost {
    RequestId request = RequestId::none;
    CommId comm = CommId::none;
    Rank from = Rank::none;
    Tag tag = Tag::none;
};
struct Receive {
    CommId comm = CommId::none;
    Rank from = Rank::none;
    Tag tag = Tag::none;
    Bytes bytes{};
    RequestId request = RequestId::none;
};
struct RequestCancelled {
    RequestId request = RequestId::none;
};
/// The message that a probe found.
struct Probe {
    CommId comm = CommId::none;
    Rank from = Rank::none;
    Tag tag = Tag::none;
    Bytes bytes{};
};
/// What an unfinished call was waiting for: a message (receive or probe), a collective, or a request.
struct Awaited {
    enum class Kind : uint8_t { message, collective, request };
    Kind kind = Kind::message;
    Operation operation = Operation::barrier;
    bool neighbourhood = false;  ///< This, `in_place` and the sizes are those of a blocking collective.
    bool in_place = false;
    CommId comm = CommId::none;
    Rank peer = Rank::none;  ///< The source, or the root.
    Tag tag = Tag::none;
    RequestId request = RequestId::none;
    Bytes sent{};
    Bytes received{};  ///< For a receive, the size of its buffer plus 1, or 0 if that is not known.
};
/// A fact about the arguments of the enclosing call. It stays if the call fails.
struct Argument {
    ArgumentKind kind{};
    NameId text = NameId::none;  ///< May be none.
    int64_t value = 0;
    int64_t detail = 0;
};

// Collectives. A nonblocking or persistent one begins in one call and ends, with the same request, in another.
struct CollectiveBegin {
    RequestId request = RequestId::none;
};
/// Sizes are those of a naive exchange between all pairs, as Score-P counts them.
struct CollectiveEnd {
    Operation operation = Operation::barrier;
    bool neighbourhood = false;
    bool in_place = false;
    CommId comm = CommId::none;
    Rank root = Rank::none;
    Bytes sent{};
    Bytes received{};
    RequestId request = RequestId::none;
};
/// The end that an awaited blocking collective would have had.
constexpr CollectiveEnd end_of(const Awaited& call) {
    return {call.operation, call.neighbourhood, call.in_place, call.comm, call.peer, call.sent, call.received};
}
/// Follows CollectiveBegin where blocks differ by rank (the v and w forms, Reduce_scatter, and neighbourhoods): the
/// `ranks` ranks from `first` on get, or give, `bytes` each. Empty blocks are left out, except for neighbours, which
/// are listed in their order. Gatherv and Scatterv have shares at the root only. With MPI_IN_PLACE, Alltoallv and
/// Alltoallw list only what they receive. Reduce_scatter lists its blocks as sent.
struct BlockSizes {
    Direction direction = Direction::send;
    Rank first = Rank::none;
    uint32_t ranks = 1;
    Bytes bytes{};
};
/// Inside a create_handle or destroy_handle collective.
struct CommCreate {
    CommId comm = CommId::none;
};
struct CommDestroy {
    CommId comm = CommId::none;
};

// One-sided communication. A target is a rank in the window's communicator; `Rank::any` means all of them.
struct WindowCreate {
    WindowId window = WindowId::none;
    Bytes bytes{};
};
struct WindowDestroy {
    WindowId window = WindowId::none;
};
struct RmaCollectiveBegin {};
/// `operation` is barrier for a fence, create_handle or destroy_handle.
struct RmaCollectiveEnd {
    WindowId window = WindowId::none;
    Operation operation = Operation::barrier;
};
/// Operations on one target that complete together share `id`. One with an MPI request has an id of its own.
struct RmaTransfer {
    RmaKind kind = RmaKind::put;
    WindowId window = WindowId::none;
    Rank target = Rank::none;
    Bytes sent{};
    Bytes received{};
    uint64_t id = 0;
};
struct RmaComplete {
    WindowId window = WindowId::none;
    RmaStage stage = RmaStage::local;
    uint64_t id = 0;
};
struct RmaLock {
    WindowId window = WindowId::none;
    Rank target = Rank::none;
    bool exclusive = false;
};
struct RmaUnlock {
    WindowId window = WindowId::none;
    Rank target = Rank::none;
};
/// A flush of any kind, or MPI_Win_sync. The region tells which.
struct RmaSync {
    WindowId window = WindowId::none;
    Rank target = Rank::none;
};
/// Post and start open an epoch; complete, wait and a successful test close it.
struct RmaGroupSync {
    WindowId window = WindowId::none;
    GroupId group = GroupId::none;
    bool closes = false;
};

// MPI-IO.
struct FileOpen {
    FileId file = FileId::none;
    Access access = Access::read_only;
    bool create = false;
    bool exclusive = false;
    bool append = false;
};
struct FileClose {
    FileId file = FileId::none;
    bool deleted = false;
};
struct FileSeek {
    FileId file = FileId::none;
    Whence whence = Whence::start;
    int64_t requested = 0;
    uint64_t result = 0;
};
struct IoBegin {
    static constexpr uint64_t no_offset = UINT64_MAX;
    FileId file = FileId::none;
    bool write = false;
    bool collective = false;
    bool nonblocking = false;
    Bytes bytes{};
    uint64_t offset = no_offset;  ///< In units of the view's elementary type, as the program gave it.
    uint64_t id = 0;
};
struct IoComplete {
    FileId file = FileId::none;
    Bytes bytes{};
    uint64_t id = 0;
};

// Annotations. User regions are Enter and Leave.
struct Counter {
    NameId name = NameId::none;
    double value = 0;
};
/// A fact about the enclosing region, such as the victim of a steal.
struct Value {
    NameId name = NameId::none;
    int64_t value = 0;
};
struct Mark {
    NameId name = NameId::none;
};

// Totals, of what is counted and not stored. No other event counts it.
/// Calls of one function or region from one path.
struct CallTotals {
    RegionId region = RegionId::none;
    SiteId site = SiteId::none;
    RegionId enclosing = RegionId::none;  ///< The user region around them, where they are `dropped`.
    /// They belong to a Dropped. Otherwise they are short local calls, made between the stored calls before this event,
    /// and in the user region that is open here.
    bool dropped = false;
    uint64_t calls = 0;
    Ticks time{};  ///< Without the calls and regions inside.
    Ticks longest{};
};
/// A further sum of the CallTotals before it.
struct Total {
    Measure measure = Measure::sent;
    uint64_t amount = 0;
};
/// The location's earlier events were dropped. Their totals follow, and then an Enter for each region that was open.
struct Dropped {
    Ticks length{};  ///< Since the location's first event.
    Ticks run{};     ///< Since MPI_Init returned, or else `length`.
};
/// Dropped messages or one-sided transfers to one peer. `comm` may stand for others that have the same members.
struct PeerTotals {
    CommId comm = CommId::none;
    Rank to = Rank::none;
    bool one_sided = false;
    uint64_t messages = 0;
    Bytes bytes{};
};
/// Dropped messages whose sizes have the same number of bits.
struct SizeTotals {
    uint64_t messages = 0;
    Bytes bytes{};
};

}  // namespace event

struct Event {
    using Body = std::variant<event::Enter, event::Leave, event::Send, event::SendComplete, event::ReceivePost,
                              event::Receive, event::RequestCancelled, event::Probe, event::Awaited,
                              event::CollectiveBegin, event::CollectiveEnd, event::BlockSizes, event::CommCreate,
                              event::CommDestroy, event::WindowCreate, event::WindowDestroy, event::RmaCollectiveBegin,
                              event::RmaCollectiveEnd, event::RmaTransfer, event::RmaComplete, event::RmaLock,
                              event::RmaUnlock, event::RmaSync, event::RmaGroupSync, event::FileOpen, event::FileClose,
                              event::FileSeek, event::IoBegin, event::IoComplete, event::Counter, event::Value,
                              event::Mark, event::ProgramBegin, event::ProgramEnd, event::Recording, event::Argument,
                              event::CallTotals, event::Total, event::Dropped, event::PeerTotals, event::SizeTotals>;
    Ticks time;
    Body body;
};
static_assert(sizeof(Event) == 56);

}  // namespace commtrail
