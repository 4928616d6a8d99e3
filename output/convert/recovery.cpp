#include "output/convert/recovery.hpp"

#include <fcntl.h>

#include <mutex>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/base/parallel.hpp"
#include "output/convert/gathering.hpp"
#include "output/pack/pack_writer.hpp"

namespace commtrail {
namespace fs = std::filesystem;
namespace {

/// Finishes the work of a conversion that was killed after its result was whole.
void remove_converted_journals(const TraceFolder& folder) {
    const std::optional<Uuid> run = folder.claimant();
    if (!run) return;
    for (const journal::Files& files : folder.list_journals()) {
        const auto journal = journal::ProcessJournal::open(files, {.tail_bytes = 1});
        if (journal.running) return;
        if (journal.identity().run == *run || journal.identity().run.is_nil()) files.remove();
    }
    folder.tidy();
}

void require_dead(const JournalTrace& trace, const TraceFolder& folder) {
    std::vector<WorldRank> running;
    trace.definitions().processes.for_each([&](WorldRank rank, const Process&) {
        if (trace.process(rank) != nullptr && trace.process(rank)->journal.running) running.push_back(rank);
    });
    if (running.empty()) return;
    throw Error("the job in {} is still running ({}). 'commtrail status' shows where it is; recover once it has ended.",
                folder.path().string(), ranks_label(running));
}

/// They may only be out of sight, and a result without them would be final.
void require_gathered(const JournalTrace& trace, const TraceFolder& folder) {
    if (!folder.scratch() || folder.has_done("gather") || folder.all_have_arrived()) return;
    trace.definitions().processes.for_each([&](WorldRank rank, const Process&) {
        if (trace.process(rank) == nullptr) throw Error("{}", advice_to_gather(folder));
    });
}

std::string write_result(const JournalTrace& trace, bool packs, const TraceFolder& to,
                         std::optional<uint64_t> reserve) {
    if (packs) return pack::write_packs(trace, to, reserve);
    const auto write_rank = [&](WorldRank rank, otf2::Writer& writer) {
        const journal::PlacedJournal* process = trace.process(rank);
        return process != nullptr ? Outcome::write_events(*process, writer) : Outcome::write_nothing(rank, writer);
    };
    return write_archive(trace.definitions(), write_rank, to, reserve);
}

bool all_was_read(const JournalTrace& trace) {
    bool all = trace.flaws().empty();
    trace.definitions().processes.for_each([&](WorldRank rank, const Process&) {
        all = all && trace.process(rank) != nullptr && trace.process(rank)->journal.damage.empty() &&
              trace.process(rank)->journal.gaps.empty();
    });
    return all;
}

}  // namespace

File lock_for_conversion(const TraceFolder& folder) {
    fs::create_directories(folder.journals());
    File file(folder.lock(), O_RDWR | O_CREAT);
    if (!file.try_lock()) throw Error("another recovery is at work in {}", folder.path().string());
    return file;
}

std::string write_archive(Definitions definitions, const std::function<Outcome(WorldRank, otf2::Writer&)>& write_rank,
                          const TraceFolder& to, std::optional<uint64_t> reserve) {
    const size_t ranks = definitions.processes.size();
    const otf2::Numbering numbering(definitions, definitions.vocabulary, static_cast<uint32_t>(ranks));
    otf2::Writer primary(to.staging(), otf2::Writer::Part::primary, numbering, reserve);
    Outcome outcome;
    std::mutex mutex;
    for_each_in_parallel(ranks, [&](size_t rank) {
        const QuietSignals quiet;
        otf2::Writer writer(to.staging(), otf2::Writer::Part::helper, numbering, reserve);
        const Outcome part = write_rank(static_cast<WorldRank>(rank), writer);
        writer.close();
        const std::lock_guard hold(mutex);
        outcome.add(part);
    });
    outcome.complete(definitions, static_cast<int32_t>(ranks));
    primary.write_definitions(definitions);
    primary.close();
    return outcome.summary(definitions, to.anchor());
}

std::string recover(const TraceFolder& from, const TraceFolder& to, std::optional<uint64_t> reserve,
                    const std::function<void(const fs::path&)>& add_files) {
    std::error_code absent;
    const bool in_place = fs::equivalent(from.path(), to.path(), absent);
    if (from.has_result()) {
        remove_converted_journals(from);
        return fmt::format("commtrail: nothing to recover: the trace in {} is whole\n", from.path().string());
    }
    const JournalTrace trace(from, {});
    require_dead(trace, from);
    require_gathered(trace, from);
    // A claim by the same run is that of an earlier attempt.
    const Uuid run = trace.reference().journal.identity().run;
    if (!to.claim(run) && (to.has_result() || !to.claimant() || (!in_place && to.claimant() != run))) {
        throw Error("{} already holds a trace. Name another folder with -o.", to.path().string());
    }
    const File held = lock_for_conversion(to);
    if (to.has_result()) throw Error("another recovery has just finished {}", to.path().string());
    const QuietSignals quiet;
    fs::remove_all(to.staging());
    std::string summary;
    try {
        summary = write_result(trace, from.has_done("pack"), to, reserve);
        if (add_files) add_files(to.staging());
    } catch (const std::exception& error) {
        fs::remove_all(to.staging(), absent);
        if (!in_place) to.tidy();
        throw Error("{}\ncommtrail: {}", error.what(), advice_after_failure(from));
    }
    to.publish();
    if (in_place && !all_was_read(trace)) {
        const fs::path kept = from.path() / "journal.kept";
        fs::remove_all(to.staging());
        for (const journal::Files& files : trace.files()) {
            if (files.folder() != from.journals()) hand_in(files, from, reserve);
        }
        fs::rename(from.journals(), kept);
        for (const std::string& flaw : trace.flaws()) summary.insert(0, fmt::format("commtrail: {}\n", flaw));
        return summary +
               fmt::format("commtrail: not all could be read, so the journals are kept in {}\n", kept.string());
    }
    if (in_place) {
        for (const journal::Files& files : trace.files()) files.remove();
    }
    to.tidy();
    return summary;
}

}  // namespace commtrail
