#include "output/pack/pack_format.hpp"

#include <xxhash.h>

#include <cstring>

#include "output/base/error.hpp"
#include "output/journal/columns.hpp"

namespace commtrail::pack {
namespace {

uint64_t checksum_of(const Seal& seal, std::string_view frame) {
    const std::string_view fields = bytes_of(seal).substr(sizeof seal.checksum);
    return XXH3_64bits_withSeed(frame.data(), frame.size(), XXH3_64bits(fields.data(), fields.size()));
}

/// The frame of one copy, if that is sound.
std::optional<std::string> read_copy(const Blob& blob, bool first, uint32_t& version) {
    Seal seal;
    std::string buffer;
    const std::string_view bytes = blob.read(first ? 0 : blob.size - sizeof seal, sizeof seal, buffer);
    if (bytes.size() != sizeof seal) return std::nullopt;
    std::memcpy(&seal, bytes.data(), sizeof seal);
    if (seal.magic != Seal::expected_magic || seal.size > blob.size - sizeof seal) return std::nullopt;
    std::string frame(blob.read(first ? sizeof seal : blob.size - sizeof seal - seal.size, seal.size, buffer));
    if (checksum_of(seal, frame) != seal.checksum) return std::nullopt;
    version = seal.version;
    if (version <= format_version) return frame;
    throw Error(
        "{} has pack format {}, and this Commtrail reads up to format {}. Open it with the release that wrote it, or "
        "a later one.",
        blob.name, seal.version, format_version);
}

}  // namespace

Blob sealed(std::string_view description, Blob contents, uint64_t most_threads) {
    std::string frame;
    journal::Columns::of_this_thread().compress_frame(description, frame);
    Seal seal{.size = frame.size(), .most_threads = most_threads};
    seal.checksum = checksum_of(seal, frame);
    const Blob end = Blob::of_bytes(std::string(bytes_of(seal)));
    const Blob copy = Blob::of_bytes(std::move(frame));
    return Blob::joined({end, copy, std::move(contents), copy, end});
}

Unsealed unseal(const Blob& blob) {
    uint32_t version = 0;
    const std::optional<std::string> first = read_copy(blob, true, version);
    const std::optional<std::string> second = read_copy(blob, false, version);
    if (!first && !second) return {std::nullopt, 0, false};
    const std::string& frame = first ? *first : *second;
    return {journal::Columns::of_this_thread().decompress_frame(frame), sizeof(Seal) + frame.size(), first && second,
            version};
}

std::filesystem::path pack_file(const TraceFolder& folder, uint32_t number) {
    return folder.streams() / fmt::format("{}.pack", number);
}

}  // namespace commtrail::pack
