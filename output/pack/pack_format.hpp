// What packs and their index hold. docs/clusters.md describes it.
#pragma once

#include "output/folder/folder.hpp"
#include "output/journal/placed_journal.hpp"
#include "output/team/blob.hpp"

namespace commtrail::pack {

inline constexpr uint32_t format_version = 2;
static_assert(journal::format_version == 2, "Packs hold journal records: a new journal format is a new pack format.");

/// Each rank's part starts at a multiple of this, and each pack ends at one.
inline constexpr uint64_t alignment = 4096;

/// Stands at both ends of a part and of the index, beside a copy of the description. No version changes it.
struct Seal {
    static constexpr uint32_t expected_magic = 0x4b505443;  // "CTPK"

    uint64_t checksum = 0;  ///< XXH3 of the description, seeded with that of the fields below.
    uint32_t magic = expected_magic;
    uint32_t version = format_version;
    uint64_t size = 0;          ///< Of the description, a zstd frame.
    uint64_t most_threads = 0;  ///< In the index: of any one rank.
};
static_assert(sizeof(Seal) == 32);

/// Seal, description, `contents`, description, seal. All is lost without the description, hence the two copies.
Blob sealed(std::string_view description, Blob contents, uint64_t most_threads = 0);

struct Unsealed {
    std::optional<std::string> description;  ///< Empty if both copies are damaged.
    uint64_t contents_at = 0;
    bool is_sound = true;  ///< Both copies are.
    uint32_t version = 0;
};
/// Throws an Error at a newer format.
Unsealed unseal(const Blob& blob);

/// Where a rank's part is.
struct PartExtent {
    uint32_t pack = 0;
    uint64_t offset = 0;
    uint64_t size = 0;
};
using PartExtents = std::map<WorldRank, PartExtent>;

struct Index {
    Uuid run;
    Definitions definitions;
    PartExtents places;
    std::vector<std::string> gaps_of_version_1{};
};

std::filesystem::path pack_file(const TraceFolder& folder, uint32_t number);

}  // namespace commtrail::pack

namespace commtrail::journal {

COMMTRAIL_FIELDS(Timeline, r.ticks_per_second, r.begin, r.end, r.date_ns)
COMMTRAIL_FIELDS(pack::PartExtent, r.pack, r.offset, r.size)
COMMTRAIL_FIELDS(Gap, r.kind, r.ranks, r.sentence)
// The index's description is this, and from version 2 on the gaps and the counts of samples.
COMMTRAIL_FIELDS(pack::Index, r.run, r.definitions, r.definitions.timeline, r.definitions.processes,
                 r.definitions.locations, r.definitions.creator, r.gaps_of_version_1, r.places)

COMMTRAIL_FIELDS(BlockHeader, r.checksum, r.stream, r.sequence, r.size, r.packed_size, r.time, r.request_before,
                 r.last_request, r.clock)
COMMTRAIL_FIELDS(Block, r.header, r.offset)
COMMTRAIL_FIELDS(PollTally, r.call_site, r.polls, r.first, r.last, r.busy)
COMMTRAIL_FIELDS(ThreadJournal, r.blocks, r.is_alive, r.tallies, r.polling, r.polling_since, r.awaited, r.awaits_more)
COMMTRAIL_FIELDS(OpenHandle, r.kind, r.operation, r.mode, r.active, r.comm, r.peer, r.tag, r.handle, r.request,
                 r.collectives)
COMMTRAIL_FIELDS(PlacedJournal::Call, r.region, r.site, r.is_mpi)
// A part's description is the run, this, the threads, and from version 2 on the gaps.
COMMTRAIL_FIELDS(PlacedJournal, r.rank, r.journal.definitions.identity, r.journal.definitions.vocabulary,
                 r.journal.open_handles, r.journal.stopped, r.journal.damage, r.ids, r.calls, r.peer_counts,
                 r.target_counts, r.clock.start, r.clock.end, r.end)

}  // namespace commtrail::journal
