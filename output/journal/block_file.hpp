// The files that blocks are appended to.
#pragma once

#include "output/journal/process_journal.hpp"

namespace commtrail::journal {

/// The first block of a file of totals has this stream. Its number is that of the first segment that is kept.
inline constexpr uint32_t first_segment_stream = BlockHeader::definitions_stream;

/// The checksum that a block's header holds. `stored` is what follows the header in the file.
uint64_t checksum_of(const BlockHeader& header, std::string_view stored);
void append_block(File& file, BlockHeader header, std::string_view stored, SpaceWatch& space);

/// How blocks find their file. A trace may have more files than a process may have descriptors, and a running job may
/// delete them.
enum class Holding : uint8_t { name, descriptor, copy };

/// The blocks of a file, by their headers alone; loading one checks it. Bytes that belong to no block are skipped and
/// named in `damage`. A block cut off by the end of the file is left out: its writer was killed, and it is still live.
std::vector<Block> scan_blocks(const std::filesystem::path& path, std::vector<std::string>& damage,
                               Holding holding = Holding::name);

/// Throws the Error for a file whose format this release does not know.
void require_known_version(uint32_t version, const std::filesystem::path& path);

}  // namespace commtrail::journal
