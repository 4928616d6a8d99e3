#include "output/journal/process_journal.hpp"

#include <algorithm>
#include <cstring>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/journal/block_file.hpp"
#include "output/journal/live_file.hpp"

namespace commtrail::journal {
namespace {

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
    // Each row takes some bytes to define, though these may be in blocks that are lost.
    size_t most_rows = block_capacity;
    for (const Block& block : blocks) most_rows += block.header.size;
    std::string buffer;
    size_t whole = 0;
    for (const Block& block : blocks) {
        try {
            const auto records = block.load(buffer);
            read_definitions(records.value_or(""), most_rows, journal.definitions);
            whole += records ? 1 : 0;
        } catch (const Malformed&) {
            continue;
        }
    }
    if (!blocks.empty() && whole != blocks.back().header.sequence + size_t{1}) {
        journal.damage.emplace_back("some definitions are lost, and with them the events that use them");
    }
    drop_dangling_references(journal.definitions);
}

void keep_tail(std::vector<Block>& blocks, uint64_t bytes) {
    auto first = blocks.end();
    for (uint64_t kept = 0; first != blocks.begin() && kept < bytes;) kept += (--first)->header.size;
    blocks.erase(blocks.begin(), first);
}

void drop_damaged(std::vector<Block>& blocks, uint32_t thread, ProcessJournal& journal) {
    std::string buffer;
    std::erase_if(blocks, [&](const Block& block) {
        if (block.load(buffer)) return false;
        // A running job with a budget deletes old blocks while they are being read.
        if (!journal.running) {
            journal.damage.push_back(fmt::format("block {} of {} is damaged, and its {} of records are lost",
                                                 block.header.sequence, stream_label(thread),
                                                 bytes_label({block.header.size})));
        }
        return true;
    });
}

void load_threads(const Files& files, LiveFile& live, uint64_t tail_bytes, ProcessJournal& journal) {
    // The live file was read first. A running job may since have spilled into a segment that was not yet listed.
    std::vector<uint64_t> segments = files.segments;
    while (journal.running && !segments.empty() && std::filesystem::exists(files.events(segments.back() + 1))) {
        segments.push_back(segments.back() + 1);
    }
    if (tail_bytes != 0 && segments.size() > 2) segments.erase(segments.begin(), segments.end() - 2);
    for (const uint64_t segment : segments) {
        for (Block& block : scan_blocks(files.events(segment), journal.damage)) {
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

}  // namespace

std::string stream_label(uint32_t stream) {
    return stream == BlockHeader::samples_stream ? "the samples" : fmt::format("thread {}", stream);
}

ProcessJournal ProcessJournal::open(const Files& files, const Options& options) {
    ProcessJournal journal;
    journal.name = files.name();
    LiveFile live = read_live_file(files.live(), options.life);
    if (!live.fault.empty()) {
        journal.gaps.push_back({GapKind::last_calls_lost, fmt::format("{} is {}, so the last calls may be lost",
                                                                      files.live().filename().string(), live.fault)});
    }
    load_definitions(files, live, journal);
    journal.running = options.life == Life::running;
    load_threads(files, live, options.tail_bytes, journal);
    journal.set_samples_apart();
    journal.open_handles = std::move(live.open_handles);
    journal.stopped = std::move(live.stopped);
    if (options.tail_bytes != 0 || journal.identity().budget != 0) return journal;
    for (const auto& [index, thread] : journal.threads) {
        if (!thread.has_holes()) continue;
        const size_t written = thread.blocks.back().header.sequence + size_t{1};
        journal.gaps.push_back({GapKind::missing_blocks, fmt::format("thread {} lacks {} of its {} blocks", index,
                                                                     written - thread.blocks.size(), written)});
    }
    return journal;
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
