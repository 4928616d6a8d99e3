// How an archive holds what OTF2 has no record for. The writer and the reader share these names.
#pragma once

#include <otf2/otf2.h>

#include <array>
#include <string_view>

#include "output/model/arguments.hpp"
#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail::otf2 {

/// Our archives number attributes in this order; a reader goes by their names.
enum class Attribute : uint32_t {
    site,           ///< Enter. The CallingContext with the same id gives the function and the callers.
    polls,          ///< Enter.
    busy,           ///< Enter.
    unfinished,     ///< Leave.
    process_id,     ///< ProgramBegin.
    offset,         ///< IoOperationBegin.
    send_mode,      ///< MpiIsend: a SendMode other than standard.
    comm,           ///< MpiIrecvRequest that never completes, and the parameters probe and awaited_*.
    peer,           ///< The same, and the first rank of blocks unless they follow those before. Below 0, a Rank.
    tag,            ///< The same. Negative values are those of Tag.
    unknown_size,   ///< MpiRecv and MpiIrecv: the length is that of the buffer, or 0. Also `wildcard_receive`.
    truncated,      ///< The same, for a message that was longer than its buffer.
    value,          ///< Of an argument. In version 1, the number of any parameter.
    ranks,          ///< Blocks of more than one rank.
    neighbourhood,  ///< MpiCollectiveEnd and NonBlockingCollectiveComplete.
    in_place,       ///< The same.
    window_bytes,   ///< RmaWinCreate.
    sent,           ///< The parameter awaited_collective, which has `neighbourhood` and `in_place` too.
    received,       ///< The same.
    thread,         ///< A sample: `Sample::thread`. A sample has `site` too.
    system_thread,  ///< The same.
    // The fields of these names, of the events that are stored as parameters.
    detail,
    list,
    length,
    first,
    region,
    enclosing,
    dropped,
    longest,
    measure,
    run,
    one_sided,
};

struct AttributeRow {
    std::string_view name;
    OTF2_Type type;
};
inline constexpr auto attributes = std::to_array<AttributeRow>({
    {"SOURCE_CODE_LOCATION", OTF2_TYPE_SOURCE_CODE_LOCATION},
    {"Polls", OTF2_TYPE_UINT64},
    {"BusyTicks", OTF2_TYPE_UINT64},
    {"Unfinished", OTF2_TYPE_UINT8},
    {"ProcessId", OTF2_TYPE_UINT64},
    {"Offset", OTF2_TYPE_UINT64},
    {"SendMode", OTF2_TYPE_UINT8},
    {"Communicator", OTF2_TYPE_COMM},
    {"Peer", OTF2_TYPE_INT32},
    {"Tag", OTF2_TYPE_INT32},
    {"UnknownSize", OTF2_TYPE_UINT8},
    {"Truncated", OTF2_TYPE_UINT8},
    {"Value", OTF2_TYPE_INT64},
    {"Ranks", OTF2_TYPE_UINT32},
    {"Neighbourhood", OTF2_TYPE_UINT8},
    {"InPlace", OTF2_TYPE_UINT8},
    {"WindowBytes", OTF2_TYPE_UINT64},
    {"Sent", OTF2_TYPE_UINT64},
    {"Received", OTF2_TYPE_UINT64},
    {"Thread", OTF2_TYPE_UINT32},
    {"SystemThread", OTF2_TYPE_UINT32},
    {"Detail", OTF2_TYPE_INT64},
    {"List", OTF2_TYPE_UINT8},
    {"Length", OTF2_TYPE_UINT32},
    {"First", OTF2_TYPE_UINT32},
    {"Region", OTF2_TYPE_REGION},
    {"EnclosingRegion", OTF2_TYPE_REGION},
    {"Dropped", OTF2_TYPE_UINT8},
    {"LongestTicks", OTF2_TYPE_UINT64},
    {"Measure", OTF2_TYPE_UINT8},
    {"RunTicks", OTF2_TYPE_UINT64},
    {"OneSided", OTF2_TYPE_UINT8},
});

/// Events that are stored as a parameter, under these ids. `mark` and the arguments are strings, and the others
/// unsigned integers. Any further parameter is an event::Value, and a Metric is an event::Counter, named by its member.
enum class Parameter : uint32_t {
    probe,               ///< The value is the bytes.
    send_share,          ///< The bytes.
    receive_share,       ///< The bytes.
    awaited_message,     ///< 0.
    awaited_collective,  ///< The Operation.
    awaited_request,     ///< The request.
    mark,
    wildcard_receive,  ///< The request of a receive whose sender or tag MPI does not tell. `received` is its buffer.
    repeated_blocks,   ///< `BlockRepeat::count`.
    call_totals,       ///< The calls. Their time is `busy`.
    total,             ///< The amount.
    dropped,           ///< The length.
    peer_totals,       ///< The messages. Their bytes are `sent`.
    size_totals,       ///< The same.
    first_argument,    ///< One for each ArgumentKind, with the text.
};
inline constexpr uint32_t parameter_count = raw(Parameter::first_argument) + argument_names.size();

constexpr bool is_argument(Parameter parameter) {
    return parameter >= Parameter::first_argument && raw(parameter) < parameter_count;
}

inline std::string parameter_name(uint32_t id) {
    constexpr std::array<std::string_view, raw(Parameter::first_argument)> names{"Probed bytes",
                                                                                 "Block sent",
                                                                                 "Block received",
                                                                                 "Awaited message",
                                                                                 "Awaited collective",
                                                                                 "Awaited request",
                                                                                 "Mark",
                                                                                 "Wildcard receive",
                                                                                 "Blocks repeated",
                                                                                 "Counted calls",
                                                                                 "Counted amount",
                                                                                 "Dropped ticks",
                                                                                 "Counted messages to a peer",
                                                                                 "Counted messages of a size"};
    return id < names.size() ? std::string(names[id]) : "Argument: " + std::string(argument_names[id - names.size()]);
}

/// Blocks name their first rank only where it is not the one that this expects.
class NextBlock {
public:
    Rank first(Direction direction) const { return direction == direction_ ? next_ : Rank{0}; }
    void pass(const event::BlockSizes& run) {
        direction_ = run.direction;
        next_ = static_cast<Rank>(static_cast<uint32_t>(run.first) + run.ranks);
    }

private:
    Direction direction_ = Direction::send;
    Rank next_{0};
};

// String properties of the root of the system tree. Each may repeat; fields are separated by one space, and an id
// that is none is 4294967295.
inline constexpr std::string_view comm_property = "commtrail::communicator";  ///< `ID UUID CREATOR-REGION SITE`
inline constexpr std::string_view window_property = "commtrail::window";      ///< `ID UUID CREATOR-REGION SITE`
inline constexpr std::string_view tag_property = "commtrail::tag";            ///< `TAG NAME`
inline constexpr std::string_view gap_property = "commtrail::gap";            ///< A sentence.
/// `KIND RANKS`, of the gap before it. Version 1 has none.
inline constexpr std::string_view gap_kind_property = "commtrail::gap_kind";
/// The archive property that holds the version of these conventions.
inline constexpr const char* version_property = "COMMTRAIL::FORMAT_VERSION";
inline constexpr unsigned format_version = 2;

// Enumerations that OTF2 has too. Each array is indexed by ours.
inline constexpr std::array<OTF2_RegionRole, 13> region_roles{OTF2_REGION_ROLE_CODE,
                                                              OTF2_REGION_ROLE_FUNCTION,
                                                              OTF2_REGION_ROLE_POINT2POINT,
                                                              OTF2_REGION_ROLE_BARRIER,
                                                              OTF2_REGION_ROLE_COLL_ONE2ALL,
                                                              OTF2_REGION_ROLE_COLL_ALL2ONE,
                                                              OTF2_REGION_ROLE_COLL_ALL2ALL,
                                                              OTF2_REGION_ROLE_COLL_OTHER,
                                                              OTF2_REGION_ROLE_RMA,
                                                              OTF2_REGION_ROLE_ATOMIC,
                                                              OTF2_REGION_ROLE_ALLOCATE,
                                                              OTF2_REGION_ROLE_FILE_IO,
                                                              OTF2_REGION_ROLE_FILE_IO_METADATA};
/// Indexed by RmaKind; put and get have records of their own.
inline constexpr std::array<OTF2_RmaAtomicType, 6> atomic_types{
    OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,           OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,
    OTF2_RMA_ATOMIC_TYPE_ACCUMULATE,           OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE,
    OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE, OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP};
// Operation, Access and Whence have OTF2's own values.
static_assert(raw(Operation::destroy_handle) == OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
static_assert(raw(Operation::reduce_scatter_block) == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK);
static_assert(raw(Access::read_write) == OTF2_IO_ACCESS_MODE_READ_WRITE);
static_assert(raw(Whence::end) == OTF2_IO_SEEK_FROM_END);

}  // namespace commtrail::otf2
