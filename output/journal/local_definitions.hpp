// What one process defines, under ids of its own, and the records that hold it.
#pragma once

#include "commset/id_map.hpp"
#include "output/base/clock_correction.hpp"
#include "output/base/codec.hpp"
#include "output/journal/format.hpp"
#include "output/model/definitions.hpp"

namespace commtrail::journal {

struct CallSite {
    RegionId region = RegionId::none;
    SiteId site = SiteId::none;
};

/// Who wrote a journal. It is recorded again whenever more is known.
struct Identity {
    Uuid run{};  ///< Nil until the ranks have agreed on it. Spawned jobs share their parent's.
    Uuid job{};  ///< One MPI_COMM_WORLD. The first job's equals `run`.
    /// Before MPI_Init has returned, these two are what the launcher's variables say, if anything.
    WorldRank rank = WorldRank::none;
    int32_t size = 0;
    Process process{};
    Uuid clock{};  ///< Processes with equal values read the same clock.
    bool counts_nanoseconds = false;
    ClockSample first{};
    ClockSample latest{};
    std::vector<ClockOffset> offsets{};  ///< Measured at the start, and again at the end.
    uint64_t budget = 0;                 ///< In version 1: the bytes that --max-size allows. Now see `Limit`.
    bool has_call_paths = false;
    bool paused = false;    ///< Recording was paused at some time.
    bool finished = false;  ///< MPI was finalized.
};

/// The bytes that one process may take. 0 is no limit.
struct Limit {
    uint64_t journal = 0;
    uint64_t archive = 0;
    std::string origin{};  ///< For the user: the option that sets it.
};

/// Takes the place of all blocks of a stream up to `sequence`. See totals.hpp.
struct BlockOfTotals {
    static constexpr RequestId mark{UINT64_MAX};  ///< As `request_before`, which tells it from other blocks.

    uint32_t stream = 0;
    uint32_t sequence = 0;
    Ticks time{};
    RequestId last_request = RequestId::none;
    std::string records{};

    BlockHeader header() const {
        return {.stream = stream,
                .sequence = sequence,
                .size = static_cast<uint32_t>(records.size()),
                .time = time,
                .request_before = mark,
                .last_request = last_request};
    }
};

inline bool holds_totals(const BlockHeader& header) { return header.request_before == BlockOfTotals::mark; }

struct LocalDefinitions : Definitions {
    Identity identity;
    Table<CallSiteId, CallSite> call_sites;
    Limit limit;
    std::vector<BlockOfTotals> final_totals;  ///< Of a process that packs its blocks, for the summary of its job.
    std::vector<GapCause> own_gaps;           ///< Those that the process has stated itself.
};

COMMTRAIL_FIELDS(Group::Run, r.first, r.stride, r.end)
COMMTRAIL_FIELDS(Communicator, r.uuid, r.group, r.other, r.parent, r.name, r.creator, r.site)
COMMTRAIL_FIELDS(CartesianTopology, r.sizes, r.periodic)
COMMTRAIL_FIELDS(Window, r.uuid, r.comm, r.name, r.creator, r.site)
COMMTRAIL_FIELDS(OpenFile, r.uuid, r.comm, r.path)
COMMTRAIL_FIELDS(Region, r.name, r.role)
COMMTRAIL_FIELDS(Module, r.path, r.build_id)
COMMTRAIL_FIELDS(Site, r.module, r.offset, r.caller, r.function, r.file, r.line)
COMMTRAIL_FIELDS(Process, r.host, r.program, r.arguments, r.pid)
COMMTRAIL_FIELDS(CallSite, r.region, r.site)
COMMTRAIL_FIELDS(ClockSample, r.ticks, r.monotonic_ns, r.date_ns)
COMMTRAIL_FIELDS(ClockOffset, r.local, r.offset)
COMMTRAIL_FIELDS(Identity, r.run, r.job, r.rank, r.size, r.process, r.clock, r.counts_nanoseconds, r.first, r.latest,
                 r.offsets, r.budget, r.has_call_paths, r.paused, r.finished)
COMMTRAIL_FIELDS(GapCause, r.kind, r.text)
COMMTRAIL_FIELDS(Limit, r.journal, r.archive, r.origin)
COMMTRAIL_FIELDS(BlockOfTotals, r.stream, r.sequence, r.time, r.last_request, r.records)
COMMTRAIL_FIELDS(Vocabulary, r.counters, r.values, r.calls)
// What the ranks merge at the end of a job.
COMMTRAIL_FIELDS(Definitions, r.names, r.regions, r.modules, r.sites, r.groups, r.comms, r.windows, r.files,
                 r.topologies, r.tag_names, r.vocabulary, r.has_call_paths)
COMMTRAIL_FIELDS(IdMap, r.tables)
template <>
struct Fields<Group> {
    template <typename Self>
    static auto of(Self& group) {
        return std::tie(group.runs());
    }
};

/// A definition record is this code, an id, and the row. A later record for an id replaces the earlier one.
enum class Defines : uint8_t {
    identity = 1,
    name,
    region,
    module,
    site,
    call_site,
    group,
    comm,
    window,
    file,
    topology,
    tag_name,
    counter,
    value,
    limit,
    final_totals,
    gap,
};

/// Calls `visit(what, values...)` for each record in `bytes`. Throws Malformed.
template <typename Visit>
void for_each_definition(std::string_view bytes, Visit&& visit) {
    for (Cursor cursor(bytes); !cursor.at_end();) {
        const auto what = cursor.take<Defines>();
        const auto take = [&](auto... values) {
            (cursor.decode(values), ...);
            visit(what, values...);
        };
        switch (what) {
            case Defines::identity: take(Identity()); break;
            case Defines::name: take(NameId(), std::string()); break;
            case Defines::region: take(RegionId(), Region()); break;
            case Defines::module: take(ModuleId(), Module()); break;
            case Defines::site: take(SiteId(), Site()); break;
            case Defines::call_site: take(CallSiteId(), CallSite()); break;
            case Defines::group: take(GroupId(), Group()); break;
            case Defines::comm: take(CommId(), Communicator()); break;
            case Defines::window: take(WindowId(), Window()); break;
            case Defines::file: take(FileId(), OpenFile()); break;
            case Defines::topology: take(CommId(), CartesianTopology()); break;
            case Defines::tag_name: take(Tag(), NameId()); break;
            case Defines::counter:
            case Defines::value: take(NameId()); break;
            case Defines::limit: take(Limit()); break;
            case Defines::final_totals: take(BlockOfTotals()); break;
            case Defines::gap: take(GapCause()); break;
            default: throw Malformed();
        }
    }
}

/// Adds the records in `bytes`. No id may exceed `most_rows`. Throws Malformed, keeping the records before the fault.
void read_definitions(std::string_view bytes, size_t most_rows, LocalDefinitions& into);
/// Clears each reference to something that was lost, so that all that remain can be followed.
void drop_dangling_references(LocalDefinitions& definitions);

}  // namespace commtrail::journal
