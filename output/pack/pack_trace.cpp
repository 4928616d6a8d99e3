#include "output/pack/pack_trace.hpp"

#include <fcntl.h>

#include <utility>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/journal/block_file.hpp"
#include "output/journal/sample_decoder.hpp"
#include "output/merge/outcome.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail::pack {
namespace {

using journal::BlockHeader;
using journal::PlacedJournal;

class PackedBlocks : public journal::BlockStore {
public:
    PackedBlocks(Blob part, uint64_t start) : part_(std::move(part)), start_(start) {}

    std::optional<std::string_view> load(uint64_t offset, const BlockHeader& header,
                                         std::string& buffer) const override {
        const std::string_view bytes = part_.read(start_ + offset, header.packed_size, buffer);
        return journal::checksum_of(header, bytes) == header.checksum ? std::optional(bytes) : std::nullopt;
    }

private:
    Blob part_;
    uint64_t start_;
};

class PackedEvents : public EventReader {
public:
    PackedEvents(std::shared_ptr<const PlacedJournal> process, uint32_t thread, Ticks from)
        : process_(std::move(process)),
          decoder_(*process_, thread, journal::Decoder::Purpose::tools, process_->first_block_for(thread, from)) {}

    bool read(std::vector<Event>& batch, size_t limit) override { return decoder_.read(batch, limit); }

private:
    std::shared_ptr<const PlacedJournal> process_;
    journal::Decoder decoder_;
};

/// False if there is no description, or it is not of these values. That of version 1 ends before the last of them.
template <typename... Values>
bool decode(const Unsealed& unsealed, Values&... values) {
    if (!unsealed.description) return false;
    try {
        journal::Cursor cursor(*unsealed.description);
        ((cursor.at_end() ? void() : cursor.decode(values)), ...);
        return cursor.at_end();
    } catch (const journal::Malformed&) {
        return false;
    }
}

}  // namespace

bool has_threads(const TraceFolder& folder) {
    const File file(folder.pack_index(), O_RDONLY);
    Seal first;
    Seal second;
    // Seals that differ are damaged, and it does no harm to expect threads.
    return !file.read(0, first) || !file.read(file.size() - sizeof second, second) ||
           bytes_of(first) != bytes_of(second) || first.most_threads > 1;
}

PackTrace::PackTrace(const TraceFolder& folder, const ReadOptions& options)
    : PackTrace(folder, Blob::of_file(folder.pack_index()), options) {}

PackTrace::PackTrace(TraceFolder folder, const Blob& index, const ReadOptions& options)
    : folder_(std::move(folder)), options_(options) {
    const Unsealed unsealed = unseal(index);
    const std::string name = folder_.pack_index();
    if (!decode(unsealed, index_, index_.definitions.gaps, index_.definitions.samples))
        throw Error("{} is damaged at both ends, or is no index of packs", name);
    for (const std::string& sentence : index_.gaps_of_version_1)
        index_.definitions.gaps.push_back(gap_of_version_1(sentence, index_.definitions.processes.size()));
    if (!unsealed.is_sound)
        flaws_[WorldRank::none].push_back(fmt::format("{} is damaged, but its second copy makes up for it", name));
}

Blob PackTrace::stored_part(WorldRank rank) const {
    if (!has_part(rank)) return {};
    const PartExtent& place = index_.places.at(rank);
    const std::filesystem::path path = pack_file(folder_, place.pack);
    const std::optional<File> file = File::open_to_read(path);
    const uint64_t end = std::clamp(file ? file->size() : 0, place.offset, place.offset + place.size);
    return Blob::of_file(path, place.offset, end - place.offset);
}

std::shared_ptr<PlacedJournal> PackTrace::load(WorldRank rank, std::vector<std::string>& flaws) const {
    const PartExtent& place = index_.places.at(rank);
    const auto name_flaw = [&](std::string_view what) {
        flaws.push_back(fmt::format("{}: rank {}: {}", pack_file(folder_, place.pack).string(), raw(rank), what));
    };
    const Blob part = supplied_.contains(rank) ? supplied_.at(rank) : stored_part(rank);
    const Unsealed unsealed = unseal(part);
    auto process = std::make_shared<PlacedJournal>(journal::ProcessJournal(), rank);
    Uuid run;
    if (!decode(unsealed, run, *process, process->journal.threads, process->journal.gaps, process->clock.bends) ||
        run != index_.run || process->rank != rank) {
        name_flaw(fmt::format("its part, at byte {}, is {}, and all its events are lost", place.offset,
                              part.size == 0         ? "missing"
                              : unsealed.description ? "of another trace"
                                                     : "damaged"));
        return nullptr;
    }
    if (unsealed.version == 1) {
        for (const std::string& text : std::exchange(process->journal.damage, {}))
            process->journal.gaps.push_back({gap_kind_of_version_1(text), text});
    }
    if (!unsealed.is_sound) name_flaw("one of the two descriptions of its part is damaged");
    const auto store = std::make_shared<PackedBlocks>(part, unsealed.contents_at);
    std::string buffer;
    for (auto& row : process->journal.threads) {
        journal::ThreadJournal& thread = row.second;
        const auto is_damaged = [&](const journal::Block& block) {
            if (store->load(block.offset, block.header, buffer)) return false;
            name_flaw(process->journal.damage.emplace_back(
                fmt::format("block {} of {}, at byte {} of its pack, is damaged, and its {} of records are lost",
                            block.header.sequence, journal::stream_label(row.first),
                            place.offset + unsealed.contents_at + block.offset, bytes_label({block.header.size}))));
            return true;
        };
        std::erase_if(thread.blocks, is_damaged);
        for (journal::Block& block : thread.blocks) block.store = store;
    }
    process->journal.set_samples_apart();
    for (PlacedJournal::Call& call : process->calls)
        call.bounds_run = bounds_run(function_kind(definitions(), call.region));
    return process;
}

std::shared_ptr<const PlacedJournal> PackTrace::process(WorldRank rank) {
    if (!has_part(rank)) return nullptr;
    std::unique_lock lock(mutex_);
    if (auto known = loaded_[rank].lock()) return known;
    lock.unlock();
    std::vector<std::string> flaws;
    std::shared_ptr<const PlacedJournal> process = load(rank, flaws);
    lock.lock();
    loaded_[rank] = process;
    if (!flaws.empty()) flaws_[rank] = std::move(flaws);
    return process;
}

std::unique_ptr<EventReader> PackTrace::events(LocationId location) {
    const Location& thread = definitions().locations[location];
    std::shared_ptr<const PlacedJournal> placed = process(thread.rank);
    if (!placed) return std::make_unique<NoEvents>();
    return std::make_unique<PackedEvents>(std::move(placed), thread.thread, options_.from);
}

std::shared_ptr<SampleReader> PackTrace::samples(WorldRank rank) {
    const std::shared_ptr<const PlacedJournal> placed = definitions().samples.contains(rank) ? process(rank) : nullptr;
    if (!placed) return nullptr;
    return {new journal::SampleDecoder(*placed, placed->clock), [placed](SampleReader* reader) { delete reader; }};
}

std::vector<std::string> PackTrace::flaws() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> all;
    for (const auto& [rank, flaws] : flaws_) all.insert(all.end(), flaws.begin(), flaws.end());
    return all;
}

}  // namespace commtrail::pack
