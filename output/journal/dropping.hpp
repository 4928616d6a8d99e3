// Drops the oldest part of a journal while its process runs, and keeps the totals of that part.
//
// The totals are stored before a segment is deleted, in two files by turns. So a kill at any instant loses no count.
#pragma once

#include <functional>

#include "output/base/file.hpp"
#include "output/journal/columns.hpp"
#include "output/journal/files.hpp"
#include "output/journal/totals.hpp"

namespace commtrail::journal {

/// Each function opens one file at a time, except `shrink_definitions`, which opens two. Failures are Errors.
class Dropper {
public:
    /// Reads the definitions that the journal's file has so far. Give later ones to `learn`.
    explicit Dropper(const Files& files);

    void learn(std::string_view definitions) { totals_.learn(definitions); }
    /// Deletes the segments from `first` up to `first_kept`.
    void drop(const Files& files, uint64_t first, uint64_t first_kept, SpaceWatch& space);
    /// Of both files of totals.
    uint64_t bytes() const { return 2 * largest_totals_; }

    /// Whether enough of a file of definitions with this size is about handles that were freed in the dropped part.
    bool should_shrink_definitions(uint64_t bytes);
    /// Replaces that file by one without them, unless a segment or `live` names them, and returns it. `sequence` is
    /// that of its last block.
    File shrink_definitions(const Files& files, HandleSet live, uint32_t sequence, SpaceWatch& space);

    /// About what the definition of a communicator, window or file takes.
    static constexpr uint64_t bytes_per_handle = 32;

private:
    using Visit = std::function<void(const BlockHeader& header, std::string_view records)>;

    void for_each_block(const std::filesystem::path& path, const Visit& visit);

    Totals totals_{Totals::Peers::counted};
    Columns columns_;
    std::string stored_;
    std::string records_;
    uint64_t drops_ = 0;
    uint64_t largest_totals_ = 0;
    uint64_t dropped_handles_ = 0;
    uint64_t handles_still_named_ = 0;
};

}  // namespace commtrail::journal
