// The records in a thread's blocks: a code, then the fields as varints.
#pragma once

#include "output/base/codec.hpp"
#include "output/journal/format.hpp"
#include "output/model/samples.hpp"
#include "output/mpi/block_lists.hpp"

namespace commtrail::journal {

/// Records that are not events themselves. An event bears the time of the last record that moved the clock.
namespace record {

struct Leave {
    Ticks elapsed{};
};
/// Moves the clock, before an annotation or what a call completes.
struct Time {
    Ticks elapsed{};
};
/// A Leave at the time that Time has just set.
struct LeaveNow {};
/// The Leave of a local call. If the call was short, it goes into its call site's totals and is no event.
struct LeaveLocal : Leave {};
/// The call failed: what it announced did not happen.
struct Failed {};
/// A blocking receive or probe begins. It becomes an event only if the call never returns.
struct Expect {
    CommId comm = CommId::none;
    Rank from = Rank::none;
    Tag tag = Tag::none;
};
struct ExpectInto : Expect {
    Bytes room{};  ///< As `Awaited::received`.
};
/// A blocking collective begins. It ends when its call returns.
struct Collective : event::CollectiveEnd {};
/// A tally of fruitless polls, as one call.
struct Polls {
    CallSiteId call_site = CallSiteId::none;
    Ticks elapsed{};
    Ticks span{};
    uint64_t polls = 0;
    Ticks busy{};
};

/// The totals of calls whose records were dropped.
struct CallTotals {
    CallSiteId call_site = CallSiteId::none;
    CallSiteId enclosing = CallSiteId::none;
    bool dropped = true;
    uint64_t calls = 0;
    Ticks time{};
    Ticks longest{};
};

}  // namespace record

/// Codes from this one on are an Enter: the code less this is the call_site, and the elapsed ticks follow.
inline constexpr uint64_t first_call_site_code = 48;

// clang-format off
#define COMMTRAIL_RECORDS(X)                                                                                           \
    X(1, record::Leave, r.elapsed)                                                                                     \
    X(2, record::Time, r.elapsed)                                                                                      \
    X(3, record::LeaveNow)                                                                                             \
    X(4, record::Failed)                                                                                               \
    X(5, record::Expect, r.comm, r.from, r.tag)                                                                        \
    X(6, record::Collective, r.operation, r.neighbourhood, r.in_place, r.comm, r.root, r.sent, r.received)             \
    X(7, record::Polls, r.call_site, r.elapsed, r.span, r.polls, r.busy)                                               \
    X(8, event::Send, r.comm, r.to, r.tag, r.mode, r.bytes, r.request)                                                 \
    X(9, event::SendComplete, r.request)                                                                               \
    X(10, event::ReceivePost, r.request, r.comm, r.from, r.tag)                                                        \
    X(11, event::Receive, r.comm, r.from, r.tag, r.bytes, r.request)                                                   \
    X(12, event::RequestCancelled, r.request)                                                                          \
    X(13, event::Probe, r.comm, r.from, r.tag, r.bytes)                                                                \
    X(14, event::CollectiveBegin, r.request)                                                                           \
    X(15, event::CollectiveEnd, r.operation, r.neighbourhood, r.in_place, r.comm, r.root, r.sent, r.received,          \
      r.request)                                                                                                       \
    X(16, event::BlockSizes, r.direction, r.first, r.ranks, r.bytes)                                                   \
    X(17, event::CommCreate, r.comm)                                                                                   \
    X(18, event::CommDestroy, r.comm)                                                                                  \
    X(19, event::WindowCreate, r.window, r.bytes)                                                                      \
    X(20, event::WindowDestroy, r.window)                                                                              \
    X(21, event::RmaCollectiveBegin)                                                                                   \
    X(22, event::RmaCollectiveEnd, r.window, r.operation)                                                              \
    X(23, event::RmaTransfer, r.kind, r.window, r.target, r.sent, r.received, r.id)                                    \
    X(24, event::RmaComplete, r.window, r.stage, r.id)                                                                 \
    X(25, event::RmaLock, r.window, r.target, r.exclusive)                                                             \
    X(26, event::RmaUnlock, r.window, r.target)                                                                        \
    X(27, event::RmaSync, r.window, r.target)                                                                          \
    X(28, event::RmaGroupSync, r.window, r.group, r.closes)                                                            \
    X(29, event::FileOpen, r.file, r.access, r.create, r.exclusive, r.append)                                          \
    X(30, event::FileClose, r.file, r.deleted)                                                                         \
    X(31, event::FileSeek, r.file, r.whence, r.requested, r.result)                                                    \
    X(32, event::IoBegin, r.file, r.write, r.collective, r.nonblocking, r.bytes, r.offset, r.id)                       \
    X(33, event::IoComplete, r.file, r.bytes, r.id)                                                                    \
    X(34, event::Counter, r.name, r.value)                                                                             \
    X(35, event::Value, r.name, r.value)                                                                               \
    X(36, event::Mark, r.name)                                                                                         \
    X(37, event::Recording, r.on)                                                                                      \
    X(38, Sample, r.kind, r.system_thread, r.thread, r.site, r.amount)                                                 \
    X(39, record::LeaveLocal, r.elapsed)                                                                               \
    X(40, record::ExpectInto, r.comm, r.from, r.tag, r.room)                                                           \
    X(41, event::Argument, r.kind, r.text, r.value, r.detail)                                                          \
    X(42, record::CallTotals, r.call_site, r.enclosing, r.dropped, r.calls, r.time, r.longest)                         \
    X(43, event::Total, r.measure, r.amount)                                                                           \
    X(44, event::Dropped, r.length, r.run)                                                                             \
    X(45, event::PeerTotals, r.comm, r.to, r.one_sided, r.messages, r.bytes)                                           \
    X(46, event::SizeTotals, r.messages, r.bytes)                                                                      \
    X(47, BlockRepeat, r.list, r.length, r.first, r.count)
// clang-format on

template <typename Record>
inline constexpr uint8_t code_of = 0;

#define COMMTRAIL_DECLARE_RECORD(code, Record, ...) \
    COMMTRAIL_FIELDS(Record, __VA_ARGS__)           \
    template <>                                     \
    inline constexpr uint8_t code_of<Record> = code;
COMMTRAIL_RECORDS(COMMTRAIL_DECLARE_RECORD)

/// How many numbers follow a code. Throws Malformed if it is none.
inline size_t field_count(uint64_t code) {
#define COMMTRAIL_COUNT_FIELDS(number, Record, ...) \
    if (code == (number)) return numbers_in<Record>;
    COMMTRAIL_RECORDS(COMMTRAIL_COUNT_FIELDS)
    if (code < first_call_site_code) throw Malformed();
    return 1;
}

constexpr bool ends_call(uint64_t code) {
    return code == code_of<record::Leave> || code == code_of<record::LeaveNow> || code == code_of<record::LeaveLocal>;
}

/// No record has more than a code and eight fields.
inline constexpr size_t longest_record = 1 + 8 * longest_varint;

/// Stores a request as its distance from the block's previous one, which nearly always fits a byte.
class RequestCodec {
public:
    uint64_t encode(RequestId id) {
        if (id == RequestId::none) return 0;
        const auto distance = static_cast<int64_t>(raw(id) - previous_);
        previous_ = raw(id);
        return to_number(distance) + 1;
    }
    RequestId decode(uint64_t number) {
        if (number == 0) return RequestId::none;
        previous_ += static_cast<uint64_t>(from_number<int64_t>(number - 1));
        return RequestId{previous_};
    }

private:
    uint64_t previous_ = 0;
};

}  // namespace commtrail::journal
