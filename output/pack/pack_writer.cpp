#include "output/pack/pack_writer.hpp"

#include <fcntl.h>

#include <mutex>

#include "output/base/error.hpp"
#include "output/base/parallel.hpp"
#include "output/journal/block_file.hpp"
#include "output/journal/columns.hpp"

namespace commtrail::pack {
namespace {

/// A process that has packed its blocks has summed them up too, so only its last ones are decoded.
Outcome outcome_of(const journal::PlacedJournal& process) {
    journal::PlacedJournal brief = process;
    for (const journal::BlockOfTotals& totals : process.journal.definitions.final_totals) {
        if (brief.journal.threads.contains(totals.stream)) brief.journal.put_totals(totals);
    }
    Outcome read = Outcome::read_events(brief, [](const Location&, const Process&, EventReader& events) {
        for (std::vector<Event> batch; events.read(batch, 256);) continue;
        return uint64_t{0};
    });
    Outcome outcome = Outcome::of(process);
    outcome.usage = std::move(read.usage);
    outcome.end = std::max(outcome.end, read.end);
    outcome.gaps.merge(read.gaps);
    return outcome;
}

}  // namespace

std::pair<Blob, Outcome> make_part(const Uuid& run, const journal::PlacedJournal& process, HoldingSink blocks) {
    std::map<uint32_t, journal::ThreadJournal> threads = process.journal.threads;
    threads[journal::BlockHeader::samples_stream].blocks = process.journal.samples;
    std::string buffer;
    std::string frames;
    for (auto& [index, thread] : threads) {
        for (journal::Block& block : thread.blocks) {
            std::optional<std::string_view> stored = block.load_stored(buffer);
            if (!stored) throw Error("the journal {} has changed while it was being packed", process.journal.name);
            if (block.header.packed_size == 0) {
                frames.clear();
                journal::Columns::of_this_thread().compress(*stored, frames);
                block.header.size = static_cast<uint32_t>(stored->size());
                block.header.packed_size = static_cast<uint32_t>(frames.size());
                block.header.checksum = journal::checksum_of(block.header, frames);
                stored = frames;
            }
            block.offset = blocks.size();
            blocks.write(*stored);
        }
    }
    Blob part =
        sealed(journal::encoded(run, process, threads, process.journal.gaps, process.clock.bends), blocks.blob());
    part.name = std::to_string(raw(process.rank));
    return {std::move(part), outcome_of(process)};
}

PackFile::PackFile(const TraceFolder& folder, uint32_t number, std::optional<uint64_t> reserve)
    : number_(number), file_(pack_file(folder, number), O_WRONLY | O_CREAT | O_TRUNC), space_(reserve) {
    fit_pieces_to(file_);
    pending_.reserve(piece_size);
}

void PackFile::begin(const std::string& name, uint64_t size) {
    space_.require(file_, size);
    places_[WorldRank{std::stoi(name)}] = {number_, size_, size};
}

void PackFile::write(std::string_view piece) {
    size_ += piece.size();
    while (pending_.size() + piece.size() >= piece_size) {
        const size_t missing = piece_size - pending_.size();
        file_.append(pending_, piece.substr(0, missing));
        piece.remove_prefix(missing);
        pending_.clear();
    }
    pending_ += piece;
}

void PackFile::end() { write(std::string(-size_ % alignment, '\0')); }

PartExtents PackFile::close() {
    file_.append(pending_);
    file_.close();
    return std::move(places_);
}

void write_index(const TraceFolder& folder, const Index& index) {
    uint64_t most_threads = 0;
    for (const Location& location : index.definitions.locations)
        most_threads = std::max(most_threads, location.thread + uint64_t{1});
    Blob blob = sealed(journal::encoded(index, index.definitions.gaps, index.definitions.samples), {}, most_threads);
    blob.name = folder.pack_index().filename();
    FolderSink(folder.path(), 0).take(blob);
}

std::string write_packs(const JournalTrace& trace, const Staging& to, std::optional<uint64_t> reserve) {
    const TraceFolder staging = to.area();
    std::filesystem::create_directories(staging.streams());
    Index index{trace.reference().journal.identity().run, trace.definitions(), {}};
    const size_t ranks = index.definitions.processes.size();
    PackFile file(staging, 0, reserve);
    Outcome outcome;
    std::mutex mutex;
    for_each_in_parallel(ranks, [&](size_t rank) {
        const QuietSignals quiet;
        const journal::PlacedJournal* process = trace.process(static_cast<WorldRank>(rank));
        if (process == nullptr) return;
        const auto [part, yield] = make_part(index.run, *process, HoldingSink(staging.path(), reserve));
        const std::lock_guard hold(mutex);
        file.take(part);
        outcome.add(yield);
    });
    index.places = file.close();
    outcome.complete(index.definitions, static_cast<int32_t>(ranks));
    write_index(staging, index);
    return outcome.summary(index.definitions, to.folder().pack_index());
}

}  // namespace commtrail::pack
