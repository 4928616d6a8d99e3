// Reads the files that blocks are appended to.
#pragma once

#include "output/journal/process_journal.hpp"

namespace commtrail::journal {

/// The blocks of a file, by their headers alone; loading one checks it. Bytes that belong to no block are skipped and
/// named in `damage`. A block cut off by the end of the file is left out: its writer was killed, and it is still live.
std::vector<Block> scan_blocks(const std::filesystem::path& path, std::vector<std::string>& damage);

/// Throws the Error for a file whose format this release does not know.
void require_known_version(uint32_t version, const std::filesystem::path& path);

}  // namespace commtrail::journal
