// Writes packs and their index.
#pragma once

#include "output/folder/staging.hpp"
#include "output/merge/journal_trace.hpp"
#include "output/merge/outcome.hpp"
#include "output/pack/pack_format.hpp"

namespace commtrail::pack {

/// A process's part, named by its rank, and what a conversion to OTF2 would have yielded.
std::pair<Blob, Outcome> make_part(const Uuid& run, const journal::PlacedJournal& process, HoldingSink blocks);

/// One pack, which takes parts. It is written in whole pieces, each at a multiple of its size.
class PackFile : public BlobSink {
public:
    PackFile(const TraceFolder& folder, uint32_t number, std::optional<uint64_t> reserve);

    void begin(const std::string& name, uint64_t size) override;
    void write(std::string_view piece) override;
    void end() override;
    PartExtents close();

private:
    uint32_t number_;
    File file_;
    SpaceWatch space_;
    uint64_t size_ = 0;
    std::string pending_;
    PartExtents places_;
};

void write_index(const TraceFolder& folder, const Index& index);

/// Packs all of `trace` into the area of `to`, on all cores, and returns the summary.
std::string write_packs(const JournalTrace& trace, const Staging& to, std::optional<uint64_t> reserve);

}  // namespace commtrail::pack
