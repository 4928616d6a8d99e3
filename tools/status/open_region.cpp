#include "tools/status/open_region.hpp"

#include <algorithm>

#include "output/journal/block_file.hpp"
#include "output/journal/records.hpp"

namespace commtrail {
namespace {

using namespace journal;

/// The blocks of one thread, the last first. Those before the tail are looked for only when they are needed.
class BlocksBackwards {
public:
    BlocksBackwards(const Files& files, uint32_t thread, std::vector<Block> tail)
        : files_(files), thread_(thread), segments_left_(files.segments.size()), blocks_(std::move(tail)) {}

    std::optional<Block> take(uint32_t sequence) {
        for (;;) {
            while (!blocks_.empty() &&
                   (blocks_.back().header.stream != thread_ || blocks_.back().header.sequence > sequence))
                blocks_.pop_back();
            if (!blocks_.empty() || segments_left_ == 0) break;
            std::vector<std::string> damage;
            blocks_ = scan_blocks(files_.events(files_.segments[--segments_left_]), damage);
        }
        if (blocks_.empty() || blocks_.back().header.sequence != sequence) return std::nullopt;
        return blocks_.back();
    }

private:
    const Files& files_;
    uint32_t thread_;
    size_t segments_left_;
    std::vector<Block> blocks_;
};

/// What remains of a block's Enter and Leave records when those that belong together are taken away.
struct Unpaired {
    size_t leaves = 0;
    std::vector<CallSiteId> enters{};
};

std::optional<Unpaired> unpaired_in(std::string_view records) try {
    Unpaired unpaired;
    for (Cursor cursor(records); !cursor.at_end();) {
        const uint64_t code = cursor.varint();
        for (size_t fields = field_count(code); fields > 0; --fields) cursor.varint();
        if (code >= first_call_site_code) {
            unpaired.enters.push_back(static_cast<CallSiteId>(code - first_call_site_code));
        } else if (ends_call(code)) {
            if (unpaired.enters.empty()) {
                ++unpaired.leaves;
            } else {
                unpaired.enters.pop_back();
            }
        }
    }
    return unpaired;
} catch (const Malformed&) {
    return std::nullopt;
}

}  // namespace

std::optional<RegionId> open_region(const PlacedJournal& process, const Files& files, uint32_t thread,
                                    uint64_t most_bytes) {
    const auto is_annotated = [](const auto& call) { return call.region != RegionId::none && !call.is_mpi; };
    const std::vector<Block>& tail = process.journal.threads.at(thread).blocks;
    if (tail.empty() || std::none_of(process.calls.begin(), process.calls.end(), is_annotated)) return RegionId::none;

    BlocksBackwards blocks(files, thread, tail);
    std::string buffer;
    size_t later_leaves = 0;
    uint64_t bytes = 0;
    for (uint32_t sequence = tail.back().header.sequence; bytes <= most_bytes; --sequence) {
        const std::optional<Block> block = blocks.take(sequence);
        const std::optional<std::string_view> records = block ? block->load(buffer) : std::nullopt;
        std::optional<Unpaired> unpaired = records ? unpaired_in(*records) : std::nullopt;
        if (!unpaired) break;
        const size_t left = std::min(later_leaves, unpaired->enters.size());
        unpaired->enters.resize(unpaired->enters.size() - left);
        later_leaves = later_leaves - left + unpaired->leaves;
        for (auto open = unpaired->enters.rbegin(); open != unpaired->enters.rend(); ++open) {
            if (!process.calls.contains(*open)) return std::nullopt;
            if (is_annotated(process.calls[*open])) return process.calls[*open].region;
        }
        if (sequence == 0) return RegionId::none;
        bytes += block->header.size;
    }
    return std::nullopt;
}

}  // namespace commtrail
