// The fixed-size structures in a journal's files. docs/formats.md describes them.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>

#include "output/base/clock.hpp"
#include "output/model/events.hpp"

namespace commtrail::journal {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint32_t format_version = 2;
/// A function, called from one site. An Enter record holds only this.
enum class CallSiteId : uint32_t { none = UINT32_MAX };

/// Stores into mapped memory so that a reader which sees `value` also sees all that was stored before.
template <typename Value>
void publish(Value& field, std::type_identity_t<Value> value) {
    std::atomic_ref(field).store(value, std::memory_order_release);
}

/// Stands before the records of a block, in the live file and in the files that blocks spill into.
struct BlockHeader {
    static constexpr uint32_t expected_magic = 0x424a5443;  // "CTJB"
    static constexpr uint32_t definitions_stream = UINT32_MAX;
    static constexpr uint32_t samples_stream = UINT32_MAX - 1;
    static constexpr uint32_t largest = 1 << 28;

    uint32_t magic = expected_magic;
    uint32_t version = format_version;
    uint64_t checksum = 0;  ///< XXH3 of all that follows it. 0 in the live file.
    uint32_t stream = 0;    ///< The thread, or one of the two streams above.
    uint32_t sequence = 0;  ///< Counts a stream's blocks. It stands before `size`, for readers of a live file.
    uint32_t size = 0;
    uint32_t packed_size = 0;                    ///< In a pack, the size of the zstd frame that holds the records.
    Ticks time{};                                ///< The first record's time counts from this.
    RequestId request_before = RequestId::none;  ///< The block starts the requests after this one,
    RequestId last_request = RequestId::none;    ///< up to this one.
    ClockSample clock{};                         ///< Taken when the block was begun.
};
static_assert(sizeof(BlockHeader) == 80);

/// The live file is mapped by its process, and is a row of sections of this size.
inline constexpr size_t section_size = 128 << 10;
enum class SectionKind : uint32_t { unused, process = 0x4c4a5443 /* "CTJL" */, stream = 1, board = 2 };

struct ProcessSection {
    SectionKind kind = SectionKind::process;
    uint32_t version = format_version;
    std::array<char, 248> stopped{};  ///< Why recording stopped early, or empty.
};

/// What a poll looks for. A field that differs between the polls of a tally becomes `various`.
struct PollSubject {
    static constexpr uint64_t various = UINT64_MAX;

    uint64_t handle = 0;  ///< The request; 0 for a probe.
    uint64_t comm = various;
    uint64_t peer = various;
    uint64_t tag = various;
};

/// The fruitless polls from one call_site in the current run of polls.
struct PollTally {
    CallSiteId call_site = CallSiteId::none;
    uint64_t polls = 0;
    Ticks first{};
    Ticks last{};
    Ticks busy{};
    PollSubject subject{};
};

/// A stream's state and its current block, whose records fill the rest of the section.
struct StreamSection {
    SectionKind kind = SectionKind::stream;
    CallSiteId polling = CallSiteId::none;  ///< A poll in progress. It gets an Enter record only if it bears fruit.
    Ticks polling_since{};
    uint64_t tallies_at = 0;  ///< `position()` when the run of polls began. Once that moves, the records have them.
    uint32_t tally_count = 0;
    uint32_t awaited_count = 0;  ///< The requests of a Wait in progress. It may exceed the size of `awaited`.
    std::array<uint64_t, 512> awaited{};
    std::array<PollTally, 64> tallies{};
    BlockHeader block{};

    uint64_t position() const { return uint64_t{block.sequence} << 32 | block.size; }
};
static_assert(sizeof(StreamSection) == 8816 && offsetof(StreamSection, block) + sizeof(BlockHeader) == 8816);
inline constexpr size_t block_capacity = section_size - sizeof(StreamSection);

/// The public part of a slot on the board, which shows a process's requests and communicators as they are now.
struct OpenHandle {
    enum class Kind : uint8_t {
        unused,
        comm,
        send,
        receive,
        send_and_receive,
        collective,
        rma,
        io,  ///< A collective one has its file as `tag`, and its number on that file.
        opaque,
        // These four have their window or file as `tag`.
        window,  ///< Counts the collectives on it. `operation` is that of the last one.
        file,    ///< The same.
        access,  ///< Counts the epochs with the world rank `peer`. It is `active` while one is open.
        exposure,
        threads,  ///< Any thread of the process may call MPI at any time.
        last = threads,
    };
    /// Each start of a persistent collective adds this to `collectives`.
    static constexpr uint64_t one_start = uint64_t{1} << 40;
    /// A call that blocks on a communicator, window or file, and has no record that says so, shows `subject` as the
    /// only entry of `StreamSection::awaited`. No request has such a handle.
    static constexpr uint64_t subject(Kind kind, uint32_t id) {
        return uint64_t{1} << 62 | uint64_t{raw(kind)} << 32 | id;
    }

    Kind kind = Kind::unused;
    Operation operation = Operation::barrier;
    SendMode mode = SendMode::standard;
    bool active = false;
    CommId comm = CommId::none;
    Rank peer = Rank::none;  ///< The destination, source or root.
    Tag tag = Tag::none;
    uint64_t handle = 0;
    RequestId request = RequestId::none;
    /// For a communicator, the collectives that this process has begun on it. For a collective, its number there.
    /// For a receive, the size of its buffer plus 1; 0 in version 1.
    uint64_t collectives = 0;
};
static_assert(sizeof(OpenHandle) == 40);
inline constexpr size_t slot_size = 128;

/// Takes the place of the first slot.
struct HandleSection {
    SectionKind kind = SectionKind::board;
    uint32_t slots = 1;  ///< In use or used before, this one included.
};

/// The high bits of a request's id are the thread that started it.
inline constexpr unsigned request_thread_shift = 40;

}  // namespace commtrail::journal
