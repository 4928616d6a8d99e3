// Reads a live file, which its process may be writing at the same time.
#pragma once

#include "output/journal/process_journal.hpp"

namespace commtrail::journal {

struct LiveFile {
    std::string stopped;
    std::string fault;                          ///< Empty, or "missing", "damaged" or "cut short".
    std::map<uint32_t, ThreadJournal> threads;  ///< Each with exactly one block.
    std::optional<Block> definitions;
    std::vector<OpenHandle> open_handles;
};

LiveFile read_live_file(const std::filesystem::path& path, Life life);

}  // namespace commtrail::journal
