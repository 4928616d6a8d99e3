#include "output/convert/recovery.hpp"

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/convert/archive_writing.hpp"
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
        if (journal::proven_life(files) == journal::Life::running) return;
        const auto journal = journal::ProcessJournal::open(files, {.tail_bytes = 1});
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

/// The ranks of a run with scratch folders that have no journal here. Their journals may only be out of sight.
std::vector<WorldRank> ranks_out_of_sight(const JournalTrace& trace, const TraceFolder& folder) {
    std::vector<WorldRank> ranks;
    if (!folder.scratch() || folder.all_have_arrived()) return ranks;
    trace.definitions().processes.for_each([&](WorldRank rank, const Process&) {
        if (trace.process(rank) == nullptr) ranks.push_back(rank);
    });
    return ranks;
}

/// Why a better result may still come, as lines for the user. Empty if none can.
std::string doubts_about(const JournalTrace& trace, const TraceFolder& folder) {
    std::string doubts;
    if (const std::vector<WorldRank> ranks = ranks_out_of_sight(trace, folder); !ranks.empty()) {
        if (!folder.has_done("gather")) throw Error("{}", advice_to_gather(folder));
        doubts = fmt::format(
            "commtrail: the trace lacks {}. A later 'mpiexec commtrail recover' on the missing nodes adds them.\n",
            ranks_label(ranks));
    }
    if (trace.is_in_doubt()) {
        doubts +=
            "commtrail: this host cannot prove that the job has ended. If it is only suspended, it will replace this "
            "trace with its whole one.\n";
    }
    return doubts;
}

/// Moves the journals out of the way, for someone who wants to look at their damage. Returns lines for the user.
std::string keep_journals(const JournalTrace& trace, const TraceFolder& folder, std::optional<uint64_t> reserve) {
    for (const journal::Files& files : trace.files()) {
        if (files.folder() != folder.journals()) hand_in(files, folder, reserve);
    }
    fs::path kept = folder.path() / "journal.kept";
    for (int number = 2; fs::exists(kept); ++number) kept.replace_extension(fmt::format("kept-{}", number));
    fs::rename(folder.journals(), kept);
    return fmt::format("commtrail: not all could be read, so the journals are kept in {}\n", kept.string());
}

std::string write_result(const JournalTrace& trace, bool packs, const Staging& to, std::optional<uint64_t> reserve) {
    if (packs) return pack::write_packs(trace, to, reserve);
    const auto write_rank = [&](WorldRank rank, otf2::Writer& writer) {
        const journal::PlacedJournal* process = trace.process(rank);
        return process != nullptr ? Outcome::write_events(*process, writer) : Outcome::write_nothing(rank, writer);
    };
    LoneTeam alone;
    return write_archive(alone, trace.definitions(), write_rank, &to, reserve);
}

bool all_was_read(const JournalTrace& trace) {
    bool all = trace.flaws().empty();
    trace.definitions().processes.for_each([&](WorldRank rank, const Process&) {
        const journal::PlacedJournal* process = trace.process(rank);
        all = all && process != nullptr && process->journal.damage.empty() &&
              process->journal.gaps.size() == (process->journal.has_dropped() ? 1 : 0);
    });
    return all;
}

}  // namespace

std::string recover(const TraceFolder& from, const TraceFolder& to, std::optional<uint64_t> reserve,
                    const std::function<void(const fs::path&)>& add_files) {
    std::error_code absent;
    const bool in_place = fs::equivalent(from.path(), to.path(), absent);
    if (from.has_final_result()) {
        remove_converted_journals(from);
        return fmt::format("commtrail: nothing to recover: the trace in {} is whole\n", from.path().string());
    }
    const JournalTrace trace(from, {.becomes_archive = !from.has_done("pack")});
    require_dead(trace, from);
    const std::string doubts = doubts_about(trace, from);
    const Uuid run = trace.reference().journal.identity().run;
    const QuietSignals quiet;
    std::optional<Staging> staging;
    staging.emplace(to, in_place ? from.claimant().value_or(run) : run,
                    in_place && !doubts.empty() ? Staging::Kind::provisional : Staging::Kind::final);
    std::string summary;
    try {
        summary = write_result(trace, from.has_done("pack"), *staging, reserve);
        if (add_files) add_files(staging->area().path());
        staging->publish();
    } catch (const std::exception& error) {
        if (from.has_final_result())
            throw Error("the job or another recovery has just finished {}", from.path().string());
        throw Error("{}\ncommtrail: {}", error.what(), advice_after_failure(from));
    }
    if (!in_place) return summary;
    if (!doubts.empty()) {
        return summary + doubts +
               fmt::format(
                   "commtrail: the journals are kept in {}. Delete that folder once you know that nothing more will "
                   "come.\n",
                   from.journals().string());
    }
    if (all_was_read(trace)) {
        for (const journal::Files& files : trace.files()) files.remove();
        from.tidy();
        return summary;
    }
    staging.reset();
    for (const std::string& flaw : trace.flaws()) summary.insert(0, fmt::format("commtrail: {}\n", flaw));
    return summary + keep_journals(trace, from, reserve);
}

}  // namespace commtrail
