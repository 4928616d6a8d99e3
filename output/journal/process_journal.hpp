// One process's journal, opened for reading: its definitions, and where the blocks of each thread are.
#pragma once

#include <map>
#include <memory>

#include "output/base/file.hpp"
#include "output/journal/files.hpp"
#include "output/journal/liveness.hpp"
#include "output/journal/local_definitions.hpp"

namespace commtrail::journal {

/// Somewhere that blocks are stored: a file, or a copy in memory.
class BlockStore {
public:
    virtual ~BlockStore() = default;
    /// What is stored of the block whose header stands at `offset`. Empty if that is gone or damaged.
    virtual std::optional<std::string_view> load(uint64_t offset, const BlockHeader& header,
                                                 std::string& buffer) const = 0;
};

struct Block {
    BlockHeader header;
    std::shared_ptr<const BlockStore> store;
    uint64_t offset = 0;

    /// Its records, or their compressed form if the header has a `packed_size`.
    std::optional<std::string_view> load_stored(std::string& buffer) const {
        return store->load(offset, header, buffer);
    }
    /// Its records.
    std::optional<std::string_view> load(std::string& buffer) const;
};

struct ThreadJournal {
    std::vector<Block> blocks;  ///< By sequence. Some may be missing.
    bool is_alive = false;      ///< The thread had not ended.
    // What follows the last block: a run of polls, a poll in progress, and the handles of a Wait in progress.
    std::vector<PollTally> tallies;
    CallSiteId polling = CallSiteId::none;
    Ticks polling_since{};
    std::vector<uint64_t> awaited;
    bool awaits_more = false;  ///< `awaited` is only the start of the list.

    bool begins_with_totals() const { return !blocks.empty() && holds_totals(blocks.front().header); }
    /// How many blocks are neither here nor summed up in totals.
    size_t lost_blocks() const;
    /// Whether records are missing before or between those that are here.
    bool has_holes() const { return begins_with_totals() || lost_blocks() != 0; }
};

/// `thread 3`, or `the samples`.
std::string stream_label(uint32_t stream);

struct ProcessJournal {
    struct Options {
        /// Leaves out older blocks, so that about this much of each thread remains. 0 reads all.
        uint64_t tail_bytes = 0;
        Life life = Life::ended;
    };

    /// Keeps all that is sound. Throws an Error only at a newer format or an unreadable file.
    static ProcessJournal open(const Files& files, const Options& options);

    const Identity& identity() const { return definitions.identity; }
    /// Files store the stream of samples like that of a thread. This moves it from `threads` to `samples`.
    void set_samples_apart();
    /// Replaces the blocks that `totals` sum up, unless later totals have done so.
    void put_totals(BlockOfTotals totals);
    /// Adds the gap that tells of dropped blocks, once.
    void note_dropping();
    bool has_dropped() const;
    /// Whether the record that started `request` is among the blocks.
    bool holds_start_of(RequestId request) const;

    std::string name;
    LocalDefinitions definitions;
    std::map<uint32_t, ThreadJournal> threads;
    std::vector<Block> samples;
    std::vector<OpenHandle> open_handles;
    bool running = false;             ///< False also where that is not known.
    std::string stopped;              ///< Why recording stopped early, or empty.
    std::vector<std::string> damage;  ///< Which bytes are damaged, a sentence each.
    std::vector<GapCause> gaps;       ///< What else reading has found.
};

}  // namespace commtrail::journal
