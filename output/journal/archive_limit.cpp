#include "output/journal/archive_limit.hpp"

#include "output/journal/record_walk.hpp"
#include "output/journal/totals.hpp"
#include "output/journal/translation.hpp"

namespace commtrail::journal {
namespace {

// Each of these is more than what OTF2 takes on average, for any mix of calls.
constexpr uint64_t bytes_per_event = 16;
constexpr uint64_t bytes_per_handle = 200;
constexpr uint64_t most_growth = 16;

using Blocks = std::vector<Block>;

std::vector<Blocks*> streams_of(ProcessJournal& journal) {
    std::vector<Blocks*> streams{&journal.samples};
    for (auto& [index, thread] : journal.threads) streams.push_back(&thread.blocks);
    return streams;
}

uint64_t handles_of(const CommSet& set) { return set.comms.size() + set.windows.size() + set.files.size(); }

uint64_t bytes_in_archive(const Block& block, std::string& buffer) {
    uint64_t bytes = 2 * uint64_t{block.header.size};
    for_each_record(block.load(buffer).value_or(""), [&]<typename Record>(const Record&) {
        bytes += bytes_per_event * (is_one_of<Record, record::Polls, record::Collective, record::CallTotals> ? 3 : 1);
        if (is_one_of<Record, event::CommCreate, event::WindowCreate, event::FileOpen>) bytes += bytes_per_handle;
    });
    return bytes;
}

/// The blocks that end by this time do not fit. None if all do. The last block of a stream is always kept.
std::optional<Ticks> find_cut(const std::vector<Blocks*>& streams, uint64_t room) {
    std::multimap<Ticks, const Block*, std::greater<>> by_end;
    std::string buffer;
    uint64_t used = 0;
    for (const Blocks* blocks : streams) {
        for (size_t i = 0; i < blocks->size(); ++i) {
            const Block& block = (*blocks)[i];
            if (i + 1 == blocks->size() || holds_totals(block.header)) {
                used += bytes_in_archive(block, buffer);
            } else {
                by_end.emplace((*blocks)[i + 1].header.time, &block);
            }
        }
    }
    for (const auto& [end, block] : by_end) {
        if ((used += bytes_in_archive(*block, buffer)) > room) return end;
    }
    return std::nullopt;
}

void drop_until(Ticks cut, Blocks& blocks, Totals& totals) {
    auto first_kept = blocks.begin();
    while (blocks.end() - first_kept > 1 && first_kept[1].header.time <= cut) ++first_kept;
    if (first_kept == blocks.begin()) return;
    // Totals without the start of the stream would pass for those of the whole run.
    if (blocks.front().header.sequence != 0 && !holds_totals(blocks.front().header)) {
        blocks.erase(blocks.begin(), first_kept);
        return;
    }
    std::string buffer;
    for (auto block = blocks.begin(); block != first_kept; ++block)
        totals.add(block->header, block->load(buffer).value_or(""));
}

void drop_unnamed_handles(ProcessJournal& journal, Totals& totals) {
    HandleSet named;
    std::string buffer;
    for (const auto& [index, thread] : journal.threads) {
        for (const Block& block : thread.blocks) named.insert_named_in(block.load(buffer).value_or(""));
    }
    for (const OpenHandle& handle : journal.open_handles) {
        named.insert(handle.comm);
        if (handle.kind == OpenHandle::Kind::window) named.insert(static_cast<WindowId>(raw(handle.tag)));
        if (handle.kind == OpenHandle::Kind::file) named.insert(static_cast<FileId>(raw(handle.tag)));
    }
    const auto for_each_handle = [&](const auto& visit) {
        LocalDefinitions& all = journal.definitions;
        const auto in = [&](auto& table) { table.for_each([&](auto id, const auto&) { visit(id, table[id]); }); };
        in(all.comms);
        in(all.windows);
        in(all.files);
    };
    for_each_handle([&](auto id, const auto& row) {
        if (!row.uuid.is_nil()) totals.freed().insert(id);
    });
    const HandleSet gone = totals.forget_freed(std::move(named));
    for_each_handle([&](auto id, auto& row) {
        if (gone.contains(id)) row = {};
    });
    std::erase_if(journal.definitions.topologies, [&](const auto& row) { return gone.contains(row.first); });
}

}  // namespace

void fit_to_archive_limit(ProcessJournal& journal) {
    constexpr uint64_t few_handles = 256;
    const uint64_t limit = journal.definitions.limit.archive;
    const std::vector<Blocks*> streams = streams_of(journal);
    uint64_t at_most = handles_of(journal.definitions) * bytes_per_handle;
    for (const Blocks* blocks : streams) {
        for (const Block& block : *blocks) at_most += block.header.size * most_growth;
    }
    if (limit == 0 || at_most <= limit) return;

    Totals totals(Totals::Peers::counted);
    totals.learn(journal.definitions);
    // The totals take room too, so it may take further rounds. An eighth is left for the other definitions.
    for (int round = 0; round < 3; ++round) {
        const std::optional<Ticks> cut = find_cut(streams, limit - limit / 8);
        if (!cut) break;
        for (Blocks* blocks : streams) drop_until(*cut, *blocks, totals);
        for (BlockOfTotals& block : totals.blocks()) journal.put_totals(std::move(block));
        journal.note_dropping();
    }
    if (journal.has_dropped() && handles_of(journal.definitions) > few_handles) drop_unnamed_handles(journal, totals);
}

}  // namespace commtrail::journal
