// The journals of a trace folder as one trace, while their job runs or after it has died.
#pragma once

#include "output/folder/folder.hpp"
#include "output/journal/placed_journal.hpp"
#include "output/stream/trace.hpp"

namespace commtrail {

class JournalTrace : public Trace {
public:
    struct Options {
        /// Reads only about this much in all, from the ends of the journals. 0 reads everything.
        uint64_t tail_bytes = 0;
        Ticks from{};
        bool becomes_archive =
            false;  ///< The oldest events give way to their totals, as far as the run's limit demands.
    };

    /// Throws an Error if the folder has no journal.
    JournalTrace(const TraceFolder& folder, const Options& options);

    const Definitions& definitions() const override { return definitions_; }
    std::unique_ptr<EventReader> events(LocationId location) override;
    std::shared_ptr<SampleReader> samples(WorldRank rank) override;
    std::vector<std::string> flaws() const override;
    bool is_live() const override;

    /// Whether some process may still run, though nothing shows that it does.
    bool is_in_doubt() const { return is_in_doubt_; }
    /// Null for a rank that has no journal.
    const journal::PlacedJournal* process(WorldRank rank) const { return processes_[rank].get(); }
    /// The process whose clock is the trace's.
    const journal::PlacedJournal& reference() const { return *reference_; }
    /// The date before any journal was read. A call that began earlier and had not returned was in progress then.
    uint64_t opened_at_ns() const { return opened_at_ns_; }
    /// The files that this trace was read from, and those that hold nothing.
    const std::vector<journal::Files>& files() const { return files_; }

private:
    std::vector<journal::ProcessJournal> open_journals(const TraceFolder& folder);
    void place(std::vector<journal::ProcessJournal> journals, const TraceFolder& folder);
    void set_timeline(const TraceFolder& folder);
    void set_ends(const TraceFolder& folder);

    Options options_;
    uint64_t opened_at_ns_ = date_now_ns();
    Definitions definitions_;
    Table<WorldRank, std::unique_ptr<journal::PlacedJournal>> processes_;
    std::vector<journal::PlacedJournal*> present_;
    const journal::PlacedJournal* reference_ = nullptr;
    std::vector<journal::Files> files_;
    std::vector<std::string> flaws_;
    bool is_in_doubt_ = false;
};

}  // namespace commtrail
