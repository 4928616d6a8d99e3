#include "output/folder/folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "output/base/clock.hpp"
#include "output/base/error.hpp"
#include "output/base/whole_number.hpp"
#include "output/journal/liveness.hpp"

namespace commtrail {
namespace fs = std::filesystem;

bool TraceFolder::has_result() const { return fs::exists(anchor()) || fs::exists(pack_index()); }

bool TraceFolder::has_final_result() const { return has_result() && !fs::exists(provisional_mark()); }

fs::path TraceFolder::saved_status() const {
    std::error_code absent;
    return (fs::exists(streams() / "status.json", absent) ? streams() : path_) / "status.json";
}

// Every rank asks, so it looks at a few entries only.
bool TraceFolder::has_users_journal_folder() const {
    std::error_code absent;
    if (fs::is_regular_file(journals(), absent)) return true;
    int left = 16;
    for (const fs::directory_entry& entry : fs::directory_iterator(journals(), absent)) {
        const bool is_hidden = entry.path().filename().string().starts_with('.');
        const bool is_ours = journal::Files::has_name_of_one(entry) || entry.path() == rank_slots();
        if (!is_hidden && !is_ours && !entry.is_symlink(absent) && entry.exists(absent)) return true;
        if (--left == 0) break;
    }
    return false;
}

std::string TraceFolder::why_taken() const {
    const bool is_trace = claimant() || has_result() || !list_journals().empty();
    return fmt::format("{} already holds {}", path_.string(),
                       is_trace ? "a trace" : "something named traces, traces.def or journal");
}

bool TraceFolder::is_taken() const {
    return claimant() || has_result() || fs::exists(streams()) || fs::exists(path_ / "traces.def") ||
           has_users_journal_folder();
}

// The claim is a symbolic link to the run's UUID, which appears whole or not at all.
std::optional<Uuid> TraceFolder::claimant() const {
    std::error_code unclaimed;
    return Uuid::parse(fs::read_symlink(claim_file(), unclaimed).string());
}

bool TraceFolder::claim(const Uuid& run) const {
    if (is_taken()) return false;
    fs::create_directories(journals());
    std::error_code error;
    fs::create_symlink(run.text(), claim_file(), error);
    if (error && error != std::errc::file_exists) throw fs::filesystem_error("cannot write", claim_file(), error);
    return !error;
}

TraceFolder TraceFolder::sibling(unsigned number) const {
    if (number == 1) return *this;
    return TraceFolder((path_.has_filename() ? path_ : path_.parent_path()).string() + "-" + std::to_string(number));
}

TraceFolder TraceFolder::first_free() const {
    unsigned number = 1;
    while (sibling(number).is_taken()) ++number;
    return sibling(number);
}

std::optional<Uuid> TraceFolder::take_rank_slot(int32_t rank, int32_t ranks) const {
    // The slots are made before the claim, so a claim without slots is always another job's.
    const fs::path ours = rank_slots() / std::to_string(ranks);
    if (!is_taken()) fs::create_directories(ours);
    if (!fs::exists(ours) || has_result()) return std::nullopt;
    claim(Uuid::random());
    std::error_code taken;
    fs::create_symlink("taken", ours / std::to_string(rank), taken);
    return taken ? std::nullopt : claimant();
}

bool TraceFolder::has_rank_slots() const { return fs::exists(rank_slots()); }

bool TraceFolder::is_first_to(std::string_view marker) const {
    std::error_code error;
    fs::create_symlink("done", note(marker), error);
    return error != std::errc::file_exists;
}

bool TraceFolder::has_done(std::string_view marker) const {
    std::error_code unknown;
    return fs::is_symlink(note(marker), unknown);
}

bool TraceFolder::is_open_to(const Uuid& run) const {
    return claimant() == run && access(journals().c_str(), W_OK) == 0;
}

void TraceFolder::note_starter(const std::string& id) const {
    std::error_code noted_or_full;
    if (!id.empty()) fs::create_symlink(id, note("starter"), noted_or_full);
}

std::string TraceFolder::starter() const {
    std::error_code none;
    return fs::read_symlink(note("starter"), none);
}

void TraceFolder::note_scratch(const TraceFolder& scratch) const {
    std::error_code noted_or_full;
    fs::create_symlink(scratch.path(), note("scratch"), noted_or_full);
}

std::optional<TraceFolder> TraceFolder::scratch() const {
    std::error_code none;
    const fs::path path = fs::read_symlink(note("scratch"), none);
    return none ? std::nullopt : std::optional(TraceFolder(path));
}

std::vector<journal::Files> TraceFolder::list_journals() const {
    std::vector<journal::Files> all = journal::Files::list(journals());
    const std::optional<TraceFolder> elsewhere = scratch();
    if (!elsewhere) return all;
    // Where a copy was interrupted, the original counts.
    std::vector<journal::Files> originals = journal::Files::list(elsewhere->journals());
    const auto is_copied = [&](const journal::Files& files) {
        return fs::exists(journal::Files(journals(), files.name()).live());
    };
    std::erase_if(originals, is_copied);
    std::erase_if(all, [&](const journal::Files& files) {
        return !is_copied(files) && fs::exists(journal::Files(elsewhere->journals(), files.name()).definitions());
    });
    all.insert(all.end(), originals.begin(), originals.end());
    return all;
}

void TraceFolder::note_arrival(int32_t rank, int32_t ranks) const {
    fs::create_directories(arrivals());
    fs::create_symlink(std::to_string(ranks), arrivals() / std::to_string(rank));
}

bool TraceFolder::all_have_arrived() const {
    std::error_code none;
    const fs::directory_iterator notes(arrivals(), none);
    if (notes == fs::directory_iterator()) return false;
    const std::string ranks = fs::read_symlink(*notes, none);
    return std::to_string(std::distance(notes, {})) == ranks;
}

void TraceFolder::note_end_of_job() const {
    std::error_code noted_or_full;
    fs::create_symlink(std::to_string(date_now_ns()), note("end"), noted_or_full);
}

std::optional<uint64_t> TraceFolder::end_of_job() const {
    std::error_code unknown;
    return whole_number<uint64_t>(fs::read_symlink(note("end"), unknown).native());
}

void TraceFolder::beat() const { utimensat(AT_FDCWD, claim_file().c_str(), nullptr, AT_SYMLINK_NOFOLLOW); }

uint64_t TraceFolder::last_heartbeat_ns() const { return journal::modified_at_ns(claim_file()); }

void TraceFolder::tidy() const {
    std::error_code in_use;
    for (const fs::path& folder : {staging(), published(), recovery_tasks(), binaries(), rank_slots(), arrivals()})
        fs::remove_all(folder, in_use);
    if (const std::optional<TraceFolder> elsewhere = scratch()) elsewhere->remove_if_empty();
    for (const fs::path& file : {note("end"), note("stop"), note("drop"), note("convert"), note("pack"), note("gather"),
                                 note("scratch"), note("starter"), lock(), claim_file()})
        fs::remove(file, in_use);
    fs::remove(journals(), in_use);
}

void TraceFolder::create_privately() const {
    fs::create_directories(path_.parent_path());
    struct stat facts {};
    if ((mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) || lstat(path_.c_str(), &facts) != 0)
        throw Error("cannot create {}: {}", path_.string(), std::strerror(errno));
    if (!S_ISDIR(facts.st_mode) || access(path_.c_str(), W_OK) != 0 || (facts.st_uid != geteuid() && geteuid() != 0))
        throw Error("{} is not a folder of this user", path_.string());
}

void TraceFolder::remove_if_empty() const {
    std::error_code in_use;
    for (const fs::path& each : {note("stop"), note("drop"), lock(), journals(), path_}) fs::remove(each, in_use);
}

std::string advice_to_gather(const TraceFolder& folder) {
    const uint64_t now = date_now_ns();
    const uint64_t beat = std::min(folder.last_heartbeat_ns(), now);
    return fmt::format(
        "journals of {} are in scratch folders that cannot be seen from here.{} Once the job has ended, run 'mpiexec "
        "commtrail recover FOLDER' with a rank on each of its nodes.",
        folder.path().string(),
        beat == 0 ? "" : fmt::format(" The job's last heartbeat was {} s ago.", (now - beat) / 1'000'000'000));
}

void require_replaceable(const fs::path& file, std::string_view option) {
    std::error_code nameless;
    const fs::path real = fs::canonical(file, nameless);
    if (fs::is_directory(real, nameless)) throw Error("cannot write {}: it is a folder", file.string());
    if (!fs::is_regular_file(real, nameless)) return;
    const TraceFolder folder(real.parent_path());
    bool belongs = journal::Files::has_name_of_one(real) || (real == folder.saved_status() && folder.has_result());
    for (const char* known : {".otf2", ".def", ".evt", ".packs", ".pack"})
        belongs = belongs || real.extension() == known;
    if (belongs) throw Error("{} is part of a trace; give {} another name", file.string(), option);
}

std::string advice_after_failure(const TraceFolder& folder) {
    if (const std::optional<TraceFolder> scratch = folder.scratch(); scratch && !folder.has_done("gather")) {
        return "the journals stay in " + scratch->path().string() +
               " on each node. 'mpiexec commtrail recover FOLDER -o OTHER_FOLDER' converts them elsewhere.";
    }
    return "the journals stay in " + folder.path().string() +
           ". 'commtrail recover FOLDER -o OTHER_FOLDER' converts them elsewhere.";
}

}  // namespace commtrail
