// A trace folder: what it holds, and how a run gets one for itself.
#pragma once

#include <filesystem>
#include <optional>

#include "commset/uuid.hpp"
#include "output/journal/files.hpp"

namespace commtrail {

/// Lets `commtrail run` tell the jobs of its own command from others.
inline constexpr const char* starter_variable = "COMMTRAIL_STARTED_BY";

class TraceFolder {
public:
    explicit TraceFolder(std::filesystem::path path) : path_(std::move(path)) {}

    static bool is_anchor(const std::filesystem::path& path) {
        return path.extension() == ".otf2" || path.extension() == ".packs";
    }
    /// The folder that the user means by `path`, which may be its anchor file.
    static TraceFolder named_by(const std::filesystem::path& path) {
        return TraceFolder(is_anchor(path) && !std::filesystem::is_directory(path)
                               ? std::filesystem::absolute(path).parent_path()
                               : path);
    }
    /// Where a run with --scratch keeps the journals of one node.
    static TraceFolder in_scratch(const std::filesystem::path& scratch, const Uuid& run) {
        return TraceFolder(scratch / ("commtrail-" + run.text()));
    }

    const std::filesystem::path& path() const { return path_; }
    /// It appears last, so an archive that has it is whole.
    std::filesystem::path anchor() const { return path_ / "traces.otf2"; }
    /// The same for packs.
    std::filesystem::path pack_index() const { return path_ / "traces.packs"; }
    /// Holds the files of the locations, or the packs.
    std::filesystem::path streams() const { return path_ / "traces"; }
    /// Where the ranks of a recovered job had stopped. It is among the streams if the user has a file of that name.
    std::filesystem::path saved_status() const;
    std::filesystem::path journals() const { return path_ / "journal"; }
    /// Where a result is put together before it takes its place.
    std::filesystem::path staging() const { return journals() / "staging"; }
    /// Has an entry for each name that an attempt of this run has moved into the folder.
    std::filesystem::path published() const { return journals() / "published"; }
    /// While it exists, the job or a later recovery may replace the result.
    std::filesystem::path provisional_mark() const { return journals() / "provisional"; }
    /// Has an entry for each task of a recovery without MPI that has done its part.
    std::filesystem::path recovery_tasks() const { return journals() / "tasks"; }
    /// Copies of programs and libraries that were rebuilt during the run.
    std::filesystem::path binaries() const { return journals() / "binaries"; }

    /// Held by a recovery.
    std::filesystem::path lock() const { return journals() / "lock"; }

    bool has_result() const;
    bool has_final_result() const;
    /// A run has written here or is doing so, or the user has files under the names that a trace needs.
    bool is_taken() const;
    /// That as a sentence.
    std::string why_taken() const;
    /// The run that has claimed the folder and not finished.
    std::optional<Uuid> claimant() const;
    /// Takes the folder for `run`, creating it if need be. False if it is taken; of several at once, one succeeds.
    bool claim(const Uuid& run) const;
    /// This folder for 1, then its siblings `NAME-2`, `NAME-3`, and so on.
    TraceFolder sibling(unsigned number) const;
    /// The first of those that is not taken.
    TraceFolder first_free() const;
    /// A claim by ranks that do not communicate: the first makes it, and the others join it. Returns the run, or
    /// nothing if the folder is another job's.
    std::optional<Uuid> take_rank_slot(int32_t rank, int32_t ranks) const;
    bool has_rank_slots() const;
    /// True for only one of the processes that ask. `marker` is "stop", "drop", "convert", "pack" or "gather".
    bool is_first_to(std::string_view marker) const;
    bool has_done(std::string_view marker) const;
    /// Whether this process sees the claim of `run` here, and may write.
    bool is_open_to(const Uuid& run) const;

    /// Notes the value of `starter_variable` in the job that has claimed the folder.
    void note_starter(const std::string& id) const;
    /// Empty if there is no such note.
    std::string starter() const;

    /// Notes where the run keeps its journals instead.
    void note_scratch(const TraceFolder& scratch) const;
    std::optional<TraceFolder> scratch() const;
    /// The journals here, and those in this node's scratch folder that have not been copied here.
    std::vector<journal::Files> list_journals() const;
    /// Notes that one of `ranks` ranks has brought its journal in from scratch.
    void note_arrival(int32_t rank, int32_t ranks) const;
    bool all_have_arrived() const;

    /// Notes that the job has just ended. Its ranks cannot know when they were killed.
    void note_end_of_job() const;
    /// The date of that note, in nanoseconds.
    std::optional<uint64_t> end_of_job() const;
    /// The heartbeat of a job whose journals are in scratch folders, which other nodes cannot see.
    void beat() const;
    uint64_t last_heartbeat_ns() const;
    /// Deletes the claim, the staging folder, and the journal folder if nothing else is in it.
    void tidy() const;
    /// For a scratch folder: creates it so that only this user can enter. Throws if it is another user's.
    void create_privately() const;
    /// For a scratch folder: deletes it once its last journal is gone.
    void remove_if_empty() const;

private:
    bool has_users_journal_folder() const;
    std::filesystem::path claim_file() const { return journals() / "run"; }
    std::filesystem::path rank_slots() const { return journals() / "seats"; }
    std::filesystem::path arrivals() const { return journals() / "arrived"; }
    std::filesystem::path note(std::string_view of) const { return journals() / of; }

    std::filesystem::path path_;
};

/// Throws an Error if `file`, which the user has named with `option` for a command to write, is a folder or belongs to
/// any trace.
void require_replaceable(const std::filesystem::path& file, std::string_view option);

/// What to tell the user when the archive could not be written.
std::string advice_after_failure(const TraceFolder& folder);
/// What to tell the user when journals of a run with --scratch are out of sight.
std::string advice_to_gather(const TraceFolder& folder);

}  // namespace commtrail
