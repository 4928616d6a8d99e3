#include "output/journal/block_file.hpp"

#include <xxhash.h>

#include <cstring>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"

namespace commtrail::journal {
namespace {

uint64_t stored_size(const BlockHeader& header) { return header.packed_size != 0 ? header.packed_size : header.size; }

class BlockFile : public BlockStore {
public:
    BlockFile(File file, Holding holding) : path_(file.path()), size_(file.size()), file_(std::move(file)) {
        if (holding != Holding::copy) return;
        size_ = file_->read(0, size_, copy_.emplace()).size();
        close();
    }

    void close() { file_.reset(); }
    uint64_t size() const { return size_; }

    /// Empty if the file is gone.
    std::string_view read(uint64_t offset, size_t size, std::string& buffer) const {
        if (copy_) return std::string_view(*copy_).substr(0, size_).substr(std::min(offset, size_), size);
        if (file_) return file_->read(offset, size, buffer);
        const std::optional<File> file = File::open_to_read(path_);
        return file ? file->read(offset, size, buffer) : std::string_view();
    }
    /// False if the file ends first.
    template <typename Value>
    bool read_value(uint64_t offset, Value& value, std::string& buffer) const {
        const std::string_view bytes = read(offset, sizeof value, buffer);
        if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
        return bytes.size() == sizeof value;
    }

    std::optional<std::string_view> load(uint64_t offset, const BlockHeader& header,
                                         std::string& buffer) const override {
        const std::string_view stored = read(offset + sizeof header, stored_size(header), buffer);
        return checksum_of(header, stored) == header.checksum ? std::optional(stored) : std::nullopt;
    }

private:
    std::filesystem::path path_;
    uint64_t size_;
    std::optional<File> file_;
    std::optional<std::string> copy_;
};

bool is_plausible(const BlockHeader& header) {
    return header.magic == BlockHeader::expected_magic && header.version != 0 && header.version <= format_version &&
           header.size <= BlockHeader::largest && header.packed_size <= BlockHeader::largest;
}

/// The offset of the next magic number from `offset` on, or `size`.
uint64_t find_block(const BlockFile& file, uint64_t offset, uint64_t size) {
    constexpr size_t piece = 64 << 10;
    const std::string_view magic = bytes_of(BlockHeader::expected_magic);
    for (std::string buffer; offset < size; offset += piece) {
        const size_t found = file.read(offset, piece + magic.size(), buffer).find(magic);
        if (found != std::string_view::npos) return offset + found;
    }
    return size;
}

}  // namespace

uint64_t checksum_of(const BlockHeader& header, std::string_view stored) {
    constexpr size_t start = offsetof(BlockHeader, stream);
    const uint64_t seed = XXH3_64bits(reinterpret_cast<const char*>(&header) + start, sizeof header - start);
    return XXH3_64bits_withSeed(stored.data(), stored.size(), seed);
}

void append_block(File& file, BlockHeader header, std::string_view stored, SpaceWatch& space) {
    header.checksum = checksum_of(header, stored);
    space.require(file, sizeof header + stored.size());
    file.append(bytes_of(header), stored);
}

void require_known_version(uint32_t version, const std::filesystem::path& path) {
    if (version <= format_version) return;
    throw Error(
        "{} has journal format {}, and this Commtrail reads up to format {}. Open it with the release that wrote it, "
        "or a later one.",
        path.string(), version, format_version);
}

std::vector<Block> scan_blocks(const std::filesystem::path& path, std::vector<std::string>& damage, Holding holding) {
    std::optional<File> file = File::open_to_read(path);
    if (!file) return {};
    const auto store = std::make_shared<BlockFile>(std::move(*file), holding);
    const uint64_t size = store->size();
    std::vector<Block> blocks;
    std::string buffer;
    uint64_t stray_bytes = 0;
    BlockHeader header;
    for (uint64_t offset = 0; offset + sizeof header <= size && store->read_value(offset, header, buffer);) {
        if (offset == 0 && header.magic == BlockHeader::expected_magic) require_known_version(header.version, path);
        const uint64_t end = offset + sizeof header + stored_size(header);
        uint32_t next_magic = BlockHeader::expected_magic;
        if (is_plausible(header) && end <= size) {
            // A damaged size must not carry the scan past sound blocks.
            store->read_value(end, next_magic, buffer);
            if (next_magic == BlockHeader::expected_magic || store->load(offset, header, buffer)) {
                blocks.push_back({header, store, std::exchange(offset, end)});
                continue;
            }
        }
        const uint64_t next = find_block(*store, offset + 1, size);
        if (next < size || !is_plausible(header)) stray_bytes += next - offset;
        offset = next;
    }
    if (stray_bytes > 0) {
        damage.push_back(fmt::format("{} of {} are damaged", bytes_label({stray_bytes}), path.filename().string()));
    }
    if (holding == Holding::name) store->close();
    return blocks;
}

}  // namespace commtrail::journal
