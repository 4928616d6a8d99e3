#include "output/journal/block_file.hpp"

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/journal/writer.hpp"

namespace commtrail::journal {
namespace {

/// Opens its file for each block, since a trace may have more files than a process may have descriptors.
class BlockFile : public BlockStore {
public:
    explicit BlockFile(std::filesystem::path path) : path_(std::move(path)) {}

    std::optional<std::string_view> load(uint64_t offset, const BlockHeader& header,
                                         std::string& buffer) const override {
        const std::optional<File> file = File::open_to_read(path_);
        if (!file) return std::nullopt;
        const std::string_view records = file->read(offset + sizeof header, header.size, buffer);
        return checksum_of(header, records) == header.checksum ? std::optional(records) : std::nullopt;
    }

private:
    std::filesystem::path path_;
};

bool is_plausible(const BlockHeader& header) {
    return header.magic == BlockHeader::expected_magic && header.version != 0 && header.version <= format_version &&
           header.size <= BlockHeader::largest;
}

/// The offset of the next magic number from `offset` on, or `size`.
uint64_t find_block(const File& file, uint64_t offset, uint64_t size) {
    constexpr size_t piece = 64 << 10;
    const std::string_view magic = bytes_of(BlockHeader::expected_magic);
    for (std::string buffer; offset < size; offset += piece) {
        const size_t found = file.read(offset, piece + magic.size(), buffer).find(magic);
        if (found != std::string_view::npos) return offset + found;
    }
    return size;
}

}  // namespace

void require_known_version(uint32_t version, const std::filesystem::path& path) {
    if (version <= format_version) return;
    throw Error(
        "{} has journal format {}, and this Commtrail reads up to format {}. Open it with the release that wrote it, "
        "or a later one.",
        path.string(), version, format_version);
}

std::vector<Block> scan_blocks(const std::filesystem::path& path, std::vector<std::string>& damage) {
    const std::optional<File> file = File::open_to_read(path);
    if (!file) return {};
    const auto store = std::make_shared<BlockFile>(path);
    const uint64_t size = file->size();
    std::vector<Block> blocks;
    std::string buffer;
    uint64_t stray_bytes = 0;
    BlockHeader header;
    for (uint64_t offset = 0; offset + sizeof header <= size && file->read(offset, header);) {
        if (offset == 0 && header.magic == BlockHeader::expected_magic) require_known_version(header.version, path);
        const uint64_t end = offset + sizeof header + header.size;
        uint32_t next_magic = BlockHeader::expected_magic;
        if (is_plausible(header) && end <= size) {
            // A damaged size must not carry the scan past sound blocks.
            file->read(end, next_magic);
            if (next_magic == BlockHeader::expected_magic || store->load(offset, header, buffer)) {
                blocks.push_back({header, store, std::exchange(offset, end)});
                continue;
            }
        }
        const uint64_t next = find_block(*file, offset + 1, size);
        if (next < size || !is_plausible(header)) stray_bytes += next - offset;
        offset = next;
    }
    if (stray_bytes > 0) {
        damage.push_back(fmt::format("{} of {} are damaged", bytes_label({stray_bytes}), path.filename().string()));
    }
    return blocks;
}

}  // namespace commtrail::journal
