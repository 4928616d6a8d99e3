#include "output/merge/journal_trace.hpp"

#include <algorithm>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "output/base/parallel.hpp"
#include "output/clocks/causality.hpp"
#include "output/clocks/clock_alignment.hpp"
#include "output/journal/archive_limit.hpp"
#include "output/journal/sample_decoder.hpp"
#include "output/merge/merge.hpp"
#include "output/merge/outcome.hpp"
#include "output/merge/symbols.hpp"

namespace commtrail {
namespace {

using journal::PlacedJournal;
using journal::ProcessJournal;

/// Its process was killed while it created the files.
bool holds_nothing(const ProcessJournal& journal) {
    const auto is_empty = [](const auto& thread) {
        return thread.second.blocks.empty() ||
               (thread.second.blocks.size() == 1 && thread.second.blocks[0].header.size == 0);
    };
    return journal.identity().process.pid == 0 && std::all_of(journal.threads.begin(), journal.threads.end(), is_empty);
}

struct JobJournals {
    uint64_t started = UINT64_MAX;
    std::vector<ProcessJournal*> ranks;

    /// False if the journal's rank is taken. One that never learned its rank gets the first that is free.
    bool add_member(ProcessJournal& journal) {
        const journal::Identity& identity = journal.identity();
        ranks.resize(std::max(ranks.size(), static_cast<size_t>(identity.size)));
        auto rank = static_cast<size_t>(raw(identity.rank));
        if (identity.rank == WorldRank::none)
            rank = static_cast<size_t>(std::find(ranks.begin(), ranks.end(), nullptr) - ranks.begin());
        if (rank == ranks.size()) ranks.emplace_back();
        if (ranks[rank] != nullptr) return false;
        ranks[rank] = &journal;
        started = identity.job == identity.run ? 0 : std::min(started, identity.first.date_ns);
        return true;
    }
};

}  // namespace

JournalTrace::JournalTrace(const TraceFolder& folder, const Options& options)
    : options_{options.tail_bytes, {}, options.becomes_archive} {
    place(open_journals(folder), folder);
    if (present_.empty() && folder.scratch()) throw Error("{}", advice_to_gather(folder));
    if (present_.empty()) throw Error("{} holds no trace: no rank has recorded anything there", folder.path().string());

    reference_ = &align_clocks(present_);
    set_timeline(folder);
    if (options.tail_bytes == 0 && !is_live()) {
        if (const uint64_t early = restore_causality(*this, present_, *reference_))
            flaws_.push_back(
                fmt::format("{} messages seem to arrive before they are sent: a clock ran unevenly", early));
        if (std::any_of(present_.begin(), present_.end(), [](const auto* each) { return !each->clock.is_identity(); }))
            set_timeline(folder);
    }
    options_.from = options.from;
}

void JournalTrace::set_timeline(const TraceFolder& folder) {
    set_ends(folder);
    Outcome outcome;
    for (const PlacedJournal* process : present_) outcome.add(Outcome::of(*process));
    outcome.complete(definitions_, static_cast<int32_t>(processes_.size()));
    calibrate(definitions_.timeline, *reference_);
}

std::vector<ProcessJournal> JournalTrace::open_journals(const TraceFolder& folder) {
    files_ = folder.list_journals();
    const uint64_t share = options_.tail_bytes == 0 ? 0 : options_.tail_bytes / (files_.size() + 1) + 1;
    const std::vector<journal::Life> lives = journal::lives_of(files_, folder.end_of_job());
    is_in_doubt_ = std::count(lives.begin(), lives.end(), journal::Life::unknown) != 0;
    std::vector<ProcessJournal> journals(files_.size());
    for_each_in_parallel(files_.size(), [&](size_t i) {
        journals[i] = ProcessJournal::open(files_[i], {share, lives[i]});
        if (options_.becomes_archive) journal::fit_to_archive_limit(journals[i]);
    });

    // A job that found the folder taken, and died before it had moved to another, leaves journals of its own here.
    Uuid run = folder.claimant().value_or(Uuid{});
    for (const ProcessJournal& journal : journals) run = run.is_nil() ? journal.identity().run : run;
    std::erase_if(journals, holds_nothing);
    for (ProcessJournal& journal : journals) {
        journal::Identity& identity = journal.definitions.identity;
        if (identity.run.is_nil()) identity.job = run;
    }
    // Journals of this run that know their rank are placed first.
    std::stable_sort(journals.begin(), journals.end(), [&](const ProcessJournal& a, const ProcessJournal& b) {
        const auto doubt = [&](const journal::Identity& of) {
            return std::pair(of.run != run, of.rank == WorldRank::none);
        };
        return doubt(a.identity()) < doubt(b.identity());
    });
    return journals;
}

void JournalTrace::place(std::vector<ProcessJournal> journals, const TraceFolder& folder) {
    const Uuid run = journals.empty() ? Uuid{} : journals.front().identity().run;
    std::map<Uuid, JobJournals> by_uuid;
    for (ProcessJournal& journal : journals) {
        Uuid& own_run = journal.definitions.identity.run;
        if (own_run.is_nil()) own_run = run;
        if (own_run == run && by_uuid[journal.identity().job].add_member(journal)) continue;
        flaws_.push_back(fmt::format("the journal {} belongs to another run, and is left alone", journal.name));
        std::erase_if(files_, [&](const journal::Files& files) { return files.name() == journal.name; });
    }
    std::vector<const JobJournals*> jobs;
    jobs.reserve(by_uuid.size());
    for (const auto& row : by_uuid) jobs.push_back(&row.second);
    std::stable_sort(jobs.begin(), jobs.end(),
                     [](const JobJournals* a, const JobJournals* b) { return a->started < b->started; });

    Merger merger(definitions_);
    std::vector<IdMap> ids;
    for (const JobJournals* job : jobs) {
        const auto first = static_cast<WorldRank>(processes_.size());
        for (ProcessJournal* journal : job->ranks) {
            const WorldRank rank = processes_.add(nullptr);
            if (journal == nullptr) continue;
            processes_[rank] = std::make_unique<PlacedJournal>(std::move(*journal), rank);
            PlacedJournal& process = *present_.emplace_back(processes_[rank].get());
            ids.push_back(merger.add(process.journal.definitions, first));
            process.release_comms();
        }
    }
    processes_.resize(static_cast<size_t>(raw(merger.join_jobs(static_cast<WorldRank>(processes_.size())))));

    const RenumberedSites sites = resolve_sites(definitions_, folder.binaries());
    for (size_t i = 0; i < present_.size(); ++i) {
        sites.renumber(ids[i]);
        present_[i]->place(std::move(ids[i]));
    }
}

void JournalTrace::set_ends(const TraceFolder& folder) {
    for_each_in_parallel(present_.size(), [&](size_t i) { present_[i]->end = present_[i]->last_event(); });
    // A rank that hangs records nothing, so only the date tells how long it has been in its call.
    const std::optional<uint64_t> date = is_live() ? date_now_ns() : folder.end_of_job();
    Ticks end = date ? reference_->clock.to_trace(reference_->ticks_at(*date)) : Ticks{};
    for (const PlacedJournal* process : present_) end = std::max(end, process->clock.to_trace(process->end));
    for (PlacedJournal* process : present_) {
        const bool end_is_known = process->journal.identity().finished || !process->journal.stopped.empty();
        if (!end_is_known) process->end = std::max(process->end, process->clock.to_local(end));
    }
}

std::unique_ptr<EventReader> JournalTrace::events(LocationId location) {
    const Location& thread = definitions_.locations[location];
    const PlacedJournal* placed = process(thread.rank);
    if (placed == nullptr) return std::make_unique<NoEvents>();
    const size_t first = placed->first_block_for(thread.thread, options_.from);
    return std::make_unique<journal::Decoder>(*placed, thread.thread, journal::Decoder::Purpose::tools, first);
}

std::shared_ptr<SampleReader> JournalTrace::samples(WorldRank rank) {
    if (!definitions_.samples.contains(rank)) return nullptr;
    return std::make_shared<journal::SampleDecoder>(*process(rank), process(rank)->clock);
}

std::vector<std::string> JournalTrace::flaws() const {
    std::vector<WorldRank> overtaken;
    std::string buffer;
    const auto has_lost_its_start = [&](const auto& row) {
        const size_t first = row.second.begins_with_totals() ? 1 : 0;
        return first < row.second.blocks.size() && !row.second.blocks[first].load_stored(buffer);
    };
    for (const PlacedJournal* process : present_) {
        const ProcessJournal& journal = process->journal;
        if (journal.running && options_.tail_bytes == 0 &&
            std::any_of(journal.threads.begin(), journal.threads.end(), has_lost_its_start))
            overtaken.push_back(process->rank);
    }
    std::vector<std::string> all = flaws_;
    if (!overtaken.empty())
        all.push_back(fmt::format("{}: the job has deleted events while they were read, so some may not be counted",
                                  ranks_label(overtaken)));
    return all;
}

bool JournalTrace::is_live() const {
    return std::any_of(present_.begin(), present_.end(),
                       [](const PlacedJournal* each) { return each->journal.running; });
}

}  // namespace commtrail
