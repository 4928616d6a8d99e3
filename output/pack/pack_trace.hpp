// Packs as a trace. A rank's part is read only when its events are asked for.
#pragma once

#include <mutex>

#include "output/pack/pack_format.hpp"
#include "output/stream/trace.hpp"

namespace commtrail::pack {

/// Whether a rank has more than one thread. It reads a few bytes only.
bool has_threads(const TraceFolder& folder);

class PackTrace : public Trace {
public:
    /// Throws an Error if the index is unreadable.
    explicit PackTrace(const TraceFolder& folder, const ReadOptions& options = {});
    /// `index` holds the bytes of the folder's index.
    PackTrace(TraceFolder folder, const Blob& index, const ReadOptions& options = {});

    const Definitions& definitions() const override { return index_.definitions; }
    std::unique_ptr<EventReader> events(LocationId location) override;
    std::shared_ptr<SampleReader> samples(WorldRank rank) override;
    std::vector<std::string> flaws() const override;

    const Uuid& run() const { return index_.run; }
    const TraceFolder& folder() const { return folder_; }
    /// Without its damaged blocks, which are added to the flaws. Null if the rank has no part, or all of it is lost.
    std::shared_ptr<const journal::PlacedJournal> process(WorldRank rank);
    bool has_part(WorldRank rank) const { return index_.places.contains(rank); }
    /// As much of a rank's part as its pack still has.
    Blob stored_part(WorldRank rank) const;
    /// Reads this rank from `part`, and not from its pack.
    void supply(WorldRank rank, Blob part) { supplied_[rank] = std::move(part); }

private:
    std::shared_ptr<journal::PlacedJournal> load(WorldRank rank, std::vector<std::string>& flaws) const;

    TraceFolder folder_;
    ReadOptions options_;
    Index index_;
    std::map<WorldRank, Blob> supplied_;
    mutable std::mutex mutex_;
    std::map<WorldRank, std::weak_ptr<const journal::PlacedJournal>> loaded_;
    std::map<WorldRank, std::vector<std::string>> flaws_;  ///< The index's stand under none.
};

}  // namespace commtrail::pack
