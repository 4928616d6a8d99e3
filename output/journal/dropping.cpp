#include "output/journal/dropping.hpp"

#include <fcntl.h>

#include "output/base/error.hpp"
#include "output/journal/block_file.hpp"

namespace commtrail::journal {

Dropper::Dropper(const Files& files) {
    for_each_block(files.definitions(), [&](const BlockHeader&, std::string_view records) { learn(records); });
}

void Dropper::for_each_block(const std::filesystem::path& path, const Visit& visit) {
    std::vector<std::string> stray_bytes;  // A signal handler that spills a block again may leave some.
    for (const Block& block : scan_blocks(path, stray_bytes, Holding::descriptor)) {
        std::optional<std::string_view> records = block.load_stored(stored_);
        if (records && block.header.packed_size != 0)
            records = columns_.decompress(*records, block.header.size, records_);
        if (!records) throw Error("{} is damaged", path.string());
        visit(block.header, *records);
    }
}

void Dropper::drop(const Files& files, uint64_t first, uint64_t first_kept, SpaceWatch& space) {
    for (uint64_t segment = first; segment < first_kept; ++segment) {
        for_each_block(files.events(segment),
                       [&](const BlockHeader& header, std::string_view records) { totals_.add(header, records); });
    }
    std::string bytes;
    const auto put = [&](BlockHeader header, std::string_view records) {
        header.checksum = checksum_of(header, records);
        bytes.append(bytes_of(header)).append(records);
    };
    put({.stream = first_segment_stream, .sequence = static_cast<uint32_t>(first_kept)}, {});
    for (const BlockOfTotals& block : totals_.blocks()) put(block.header(), block.records);
    largest_totals_ = std::max<uint64_t>(largest_totals_, bytes.size());

    File file(files.totals(drops_++ % 2), O_WRONLY | O_CREAT);
    space.require(file, bytes.size());
    file.append(bytes);
    file.close();
    for (uint64_t segment = first; segment < first_kept; ++segment) std::filesystem::remove(files.events(segment));
}

bool Dropper::should_shrink_definitions(uint64_t bytes) {
    constexpr uint64_t least = 8 << 10;
    return (totals_.freed().size() - handles_still_named_) * bytes_per_handle > std::max(bytes / 4, least);
}

File Dropper::shrink_definitions(const Files& files, HandleSet live, uint32_t sequence, SpaceWatch& space) {
    for (const uint64_t segment : files.segments) {
        for_each_block(files.events(segment),
                       [&](const BlockHeader&, std::string_view records) { live.insert_named_in(records); });
    }
    const HandleSet gone = totals_.forget_freed(std::move(live));
    handles_still_named_ = totals_.freed().size();
    dropped_handles_ += gone.size();

    File file(files.new_definitions(), O_RDWR | O_CREAT | O_TRUNC);
    std::string kept;
    const auto write_block = [&] {
        const BlockOfTotals block{
            BlockHeader::definitions_stream, sequence, {}, RequestId{dropped_handles_}, std::exchange(kept, {})};
        append_block(file, block.header(), block.records, space);
    };
    const auto keep = [&]<typename Id>(Defines what, const Id& id, const auto&... row) {
        if constexpr (HandleSet::holds<Id>) {
            if (gone.contains(id)) return;
        }
        encode(kept, std::tie(what, id, row...));
        if (kept.size() >= block_capacity) write_block();
    };
    for_each_block(files.definitions(),
                   [&](const BlockHeader&, std::string_view records) { for_each_definition(records, keep); });
    write_block();
    std::filesystem::rename(files.new_definitions(), files.definitions());
    return file;
}

}  // namespace commtrail::journal
