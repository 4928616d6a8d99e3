// Where in a set of logs the rows of each rank and step are.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "output/mpiuse/rows.hpp"

namespace commtrail::mpiuse {

/// The lines of one file that hold the rows of one rank in one step. Other rows may lie between them.
struct Section {
    WorldRank rank{};
    int32_t step = 0;
    uint32_t file = 0;
    int32_t ranks = 0;  ///< The least size of a job that has these rows.
    Position first{};
    uint64_t last_line = 0;
    uint64_t rows = 0;
    uint64_t length = 0;  ///< In ticks.
};

/// What one pass over some of the files has found. The indexes of different files can be appended.
struct Index {
    std::vector<Section> sections;
    std::map<std::string, int32_t, std::less<>> subtypes;  ///< Each with the first `isubtype` that the files give it.
    int32_t stated_ranks = 0;
    uint64_t stated_tick_rate = 0;
};

struct Files {
    std::vector<std::string> names;
    /// Throws an Error if the file with this index cannot be read.
    std::function<std::unique_ptr<std::istream>(uint32_t)> open;

    static Files on_disk(const std::vector<std::string>& paths);
};

/// Checks the form of each row of a file, and adds the file to `index`.
void add_to_index(const Files& files, uint32_t file, Index& index);

}  // namespace commtrail::mpiuse
