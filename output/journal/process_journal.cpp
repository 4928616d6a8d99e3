#include "output/journal/process_journal.hpp"

#include <algorithm>
#include <cstring>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/journal/block_file.hpp"
#include "output/journal/columns.hpp"
#include "output/journal/live_file.hpp"

namespace commtrail::journal {
namespace {

class RecordsInMemory : public BlockStore {
public:
    explicit RecordsInMemory(std::string records) : records_(std::move(records)) {}

    std::optional<std::string_view> load(uint64_t, const BlockHeader&, std::string&) const override { return records_; }

private:
    std::string records_;
};

/// A running process with so little room deletes its segments sooner than they can be read in their place.
bool turns_over_quickly(const ProcessJournal& journal) {
    const uint64_t limit = journal.definitions.limit.journal;
    return journal.running && limit != 0 && limit <= 16 << 20;
}

/// A block that was spilled is in the live file too, until its place is used again. The spilled one has a checksum.
void add_live_block(std::vector<Block>& blocks, const Block& live) {
    if (blocks.empty() || blocks.back().header.sequence < live.header.sequence) blocks.push_back(live);
}

void sort_by_sequence(std::vector<Block>& blocks) {
    const auto sequence = [](const Block& block) { return block.header.sequence; };
    std::stable_sort(blocks.begin(), blocks.end(),
                     [&](const Block& a, const Block& b) { return sequence(a) < sequence(b); });
    const auto same = [&](const Block& a, const Block& b) { return sequence(a) == sequence(b); };
    blocks.erase(std::unique(blocks.begin(), blocks.end(), same), blocks.end());
}

void load_definitions(const Files& files, const LiveFile& live, ProcessJournal& journal) {
    std::vector<Block> blocks = scan_blocks(files.definitions(), journal.damage);
    if (live.definitions) add_live_block(blocks, *live.definitions);
    if (live.definitions && blocks.back().store == live.definitions->store) blocks.back().header.checksum = 0;
    // Each row takes some bytes to define, though these may be in blocks that are lost.
    size_t stored_rows = block_capacity;
    for (const Block& block : blocks) stored_rows += block.header.size;
    size_t most_rows = stored_rows;
    std::string buffer;
    size_t whole = 0;
    bool is_sound = true;
    for (const Block& block : blocks) {
        const auto records = block.load(buffer);
        // Blocks that lack the freed handles stand for all earlier ones, and tell how many rows they lack.
        const bool is_shrunk = records && holds_totals(block.header) && block.header.checksum != 0;
        const size_t lacking = is_shrunk ? raw(block.header.last_request) : 0;
        most_rows = std::max(most_rows, stored_rows + lacking);
        whole = is_shrunk ? block.header.sequence + size_t{1} : whole + 1;
        try {
            if (!records) throw Malformed();
            read_definitions(*records, most_rows, journal.definitions);
        } catch (const Malformed&) {
            is_sound = false;
        }
    }
    if (!is_sound || (!blocks.empty() && whole != blocks.back().header.sequence + size_t{1})) {
        journal.damage.emplace_back("some definitions are lost, and with them the events that use them");
    }
    drop_dangling_references(journal.definitions);
    journal.gaps.insert(journal.gaps.end(), journal.definitions.own_gaps.begin(), journal.definitions.own_gaps.end());
}

void keep_tail(std::vector<Block>& blocks, uint64_t bytes) {
    auto first = blocks.end();
    for (uint64_t kept = 0; first != blocks.begin() && kept < bytes;) kept += (--first)->header.size;
    blocks.erase(blocks.begin(), first);
}

void drop_damaged(std::vector<Block>& blocks, uint32_t thread, ProcessJournal& journal) {
    std::string buffer;
    std::erase_if(blocks, [&](const Block& block) {
        if (block.load_stored(buffer)) return false;
        // A running job with a limit deletes old blocks while they are being read.
        if (!journal.running) {
            journal.damage.push_back(fmt::format("block {} of {} is damaged, and its {} of records are lost",
                                                 block.header.sequence, stream_label(thread),
                                                 bytes_label({block.header.size})));
        }
        return true;
    });
}

struct StoredTotals {
    uint64_t first_segment = 0;
    std::vector<BlockOfTotals> blocks;
};

/// Those of both files. One of them may be half written.
StoredTotals read_totals(const Files& files) {
    StoredTotals stored;
    std::vector<std::string> stale_bytes;
    std::string buffer;
    for (const uint64_t turn : {0, 1}) {
        for (const Block& block : scan_blocks(files.totals(turn), stale_bytes, Holding::copy)) {
            const BlockHeader& header = block.header;
            const std::optional<std::string_view> records = block.load(buffer);
            if (records && header.stream == first_segment_stream) {
                stored.first_segment = std::max<uint64_t>(stored.first_segment, header.sequence);
            } else if (records) {
                stored.blocks.push_back(
                    {header.stream, header.sequence, header.time, header.last_request, std::string(*records)});
            }
        }
    }
    return stored;
}

void load_threads(const Files& files, LiveFile& live, uint64_t first_segment, uint64_t tail_bytes,
                  ProcessJournal& journal) {
    // The live file was read first. A running job may since have spilled into a segment that was not yet listed.
    std::vector<uint64_t> segments = files.segments;
    if (journal.running && (segments.empty() || segments.back() < first_segment)) segments = {first_segment};
    while (journal.running && !segments.empty() && std::filesystem::exists(files.events(segments.back() + 1))) {
        segments.push_back(segments.back() + 1);
    }
    if (tail_bytes != 0 && segments.size() > 2) segments.erase(segments.begin(), segments.end() - 2);
    const Holding holding = turns_over_quickly(journal) ? Holding::copy : Holding::name;
    for (const uint64_t segment : segments) {
        for (Block& block : scan_blocks(files.events(segment), journal.damage, holding)) {
            const auto now = live.threads.find(block.header.stream);
            const bool is_later = journal.running && now != live.threads.end() &&
                                  block.header.sequence >= now->second.blocks.back().header.sequence;
            if (!is_later) journal.threads[block.header.stream].blocks.push_back(std::move(block));
        }
    }
    for (auto& [index, thread] : journal.threads) {
        sort_by_sequence(thread.blocks);
        const auto now = live.threads.find(index);
        const uint64_t live_bytes = now != live.threads.end() ? now->second.blocks.back().header.size : 0;
        if (tail_bytes != 0) keep_tail(thread.blocks, tail_bytes - std::min(live_bytes, tail_bytes));
        drop_damaged(thread.blocks, index, journal);
    }
    for (auto& [index, tail] : live.threads) {
        std::vector<Block> blocks = std::move(journal.threads[index].blocks);
        add_live_block(blocks, tail.blocks.back());
        tail.blocks = std::move(blocks);
        journal.threads[index] = std::move(tail);
    }
}

ProcessJournal read_journal(const Files& files, const ProcessJournal::Options& options) {
    ProcessJournal journal;
    journal.name = files.name();
    LiveFile live = read_live_file(files.live(), options.life);
    if (!live.fault.empty()) {
        journal.gaps.push_back({GapKind::last_calls_lost, fmt::format("{} is {}, so the last calls may be lost",
                                                                      files.live().filename().string(), live.fault)});
    }
    load_definitions(files, live, journal);
    journal.running = options.life == Life::running;
    StoredTotals totals = read_totals(files);
    load_threads(files, live, totals.first_segment, options.tail_bytes, journal);
    journal.set_samples_apart();
    if (journal.running && !totals.blocks.empty()) {
        // The totals may be newer than the definitions that were read.
        journal.definitions = {};
        load_definitions(files, live, journal);
    }
    for (BlockOfTotals& block : totals.blocks) {
        journal.note_dropping();
        if (options.tail_bytes == 0 || block.stream != BlockHeader::samples_stream)
            journal.put_totals(std::move(block));
    }
    for (auto& [index, thread] : journal.threads) {
        const bool is_cut_off = options.tail_bytes != 0 && thread.begins_with_totals() && thread.lost_blocks() != 0;
        if (is_cut_off) thread.blocks.erase(thread.blocks.begin());
    }
    journal.open_handles = std::move(live.open_handles);
    journal.stopped = std::move(live.stopped);
    if (options.tail_bytes != 0 || journal.identity().budget != 0) return journal;
    for (const auto& [index, thread] : journal.threads) {
        if (thread.lost_blocks() == 0) continue;
        journal.gaps.push_back(
            {GapKind::missing_blocks, fmt::format("thread {} lacks {} of its {} blocks", index, thread.lost_blocks(),
                                                  thread.blocks.back().header.sequence + size_t{1})});
    }
    return journal;
}

}  // namespace

std::optional<std::string_view> Block::load(std::string& buffer) const {
    if (header.packed_size == 0) return load_stored(buffer);
    thread_local std::string stored;
    const std::optional<std::string_view> frames = load_stored(stored);
    return frames ? Columns::of_this_thread().decompress(*frames, header.size, buffer) : std::nullopt;
}

size_t ThreadJournal::lost_blocks() const {
    if (blocks.empty()) return 0;
    const size_t summed_up = begins_with_totals() ? blocks.front().header.sequence : 0;
    return blocks.back().header.sequence + size_t{1} - summed_up - blocks.size();
}

std::string stream_label(uint32_t stream) {
    return stream == BlockHeader::samples_stream ? "the samples" : fmt::format("thread {}", stream);
}

ProcessJournal ProcessJournal::open(const Files& files, const Options& options) {
    constexpr int most_attempts = 50;
    const auto is_loss = [](const GapCause& gap) { return gap.kind == GapKind::missing_blocks; };
    for (int attempt = 1;; ++attempt) {
        ProcessJournal journal = read_journal(files, options);
        const bool has_lost = !journal.damage.empty() || std::any_of(journal.gaps.begin(), journal.gaps.end(), is_loss);
        if (!has_lost || !turns_over_quickly(journal) || attempt == most_attempts) return journal;
    }
}

void ProcessJournal::put_totals(BlockOfTotals totals) {
    const BlockHeader header = totals.header();
    ThreadJournal* thread = header.stream == BlockHeader::samples_stream ? nullptr : &threads[header.stream];
    std::vector<Block>& blocks = thread != nullptr ? thread->blocks : samples;
    if (!blocks.empty() && holds_totals(blocks.front().header) && blocks.front().header.sequence >= header.sequence)
        return;
    std::erase_if(blocks, [&](const Block& block) { return block.header.sequence <= header.sequence; });
    if (thread != nullptr && blocks.empty()) {
        // What followed the last block that was read is in the totals too.
        const bool is_alive = thread->is_alive;
        *thread = {};
        thread->is_alive = is_alive;
    }
    blocks.insert(blocks.begin(), {header, std::make_shared<RecordsInMemory>(std::move(totals.records))});
}

bool ProcessJournal::has_dropped() const {
    return std::any_of(gaps.begin(), gaps.end(),
                       [](const GapCause& gap) { return gap.kind == GapKind::only_recent_events; });
}

void ProcessJournal::note_dropping() {
    if (has_dropped() || identity().budget != 0) return;  // In version 1, any hole is taken for that gap.
    gaps.push_back({GapKind::only_recent_events,
                    fmt::format("only the most recent events were kept ({})", definitions.limit.origin)});
}

void ProcessJournal::set_samples_apart() {
    if (auto stream = threads.extract(BlockHeader::samples_stream)) samples = std::move(stream.mapped().blocks);
}

bool ProcessJournal::holds_start_of(RequestId request) const {
    const auto thread = threads.find(static_cast<uint32_t>(raw(request) >> request_thread_shift));
    if (thread == threads.end()) return false;
    const std::vector<Block>& blocks = thread->second.blocks;
    const auto block = std::partition_point(blocks.begin(), blocks.end(),
                                            [&](const Block& each) { return each.header.last_request < request; });
    return block != blocks.end() && block->header.request_before < request;
}

}  // namespace commtrail::journal
