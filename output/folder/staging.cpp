#include "output/folder/staging.hpp"

#include <fcntl.h>

#include <algorithm>

#include "output/base/error.hpp"

namespace commtrail {
namespace fs = std::filesystem;
namespace {

constexpr const char* job_prefix = "job-";

/// The names in `folder`, with that of an anchor or index last. None if there is no such folder.
std::vector<fs::path> names_in(const fs::path& folder) {
    std::vector<fs::path> names;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent))
        names.push_back(entry.path().filename());
    std::partition(names.begin(), names.end(), [](const fs::path& name) { return !TraceFolder::is_anchor(name); });
    return names;
}

}  // namespace

void claim_for_result(const TraceFolder& folder, const Uuid& run) {
    if (folder.claim(run) || (folder.claimant() == run && !folder.has_final_result())) return;
    throw Error("{}. Name another folder with -o.", folder.why_taken());
}

Staging::Staging(TraceFolder folder, const Uuid& run, Kind kind)
    : folder_(std::move(folder)),
      kind_(kind),
      own_(kind == Kind::job ? area_of_job(folder_, run).path().parent_path()
                             : folder_.staging() / Uuid::random().text()) {
    if (kind != Kind::job) {
        claim_for_result(folder_, run);
        lock_ = File(folder_.lock(), O_RDWR | O_CREAT);
        if (!lock_.try_lock()) throw Error("another recovery is at work in {}", folder_.path().string());
    }
    claimant_ = folder_.claimant();
    if (folder_.has_final_result()) throw Error("{} has just got a result from elsewhere", folder_.path().string());
    require_free(folder_.streams().filename());
    fs::create_directories(area().path());
    fs::create_directory(displaced());
    displace_other_attempts();
}

Staging::~Staging() {
    try {
        const bool stands = fs::exists(displaced());
        fs::remove_all(own_);
        std::error_code in_use;
        fs::remove(folder_.staging(), in_use);
        if (!folder_.claimant()) fs::remove(folder_.journals(), in_use);
        if (stands && kind_ != Kind::job && folder_.list_journals().empty()) folder_.tidy();
    } catch (const std::exception&) {
        // The next attempt deletes what is left.
    }
}

TraceFolder Staging::area_of_job(const TraceFolder& folder, const Uuid& run) {
    return TraceFolder(folder.staging() / (job_prefix + run.text()) / "new");
}

void Staging::displace_other_attempts() const {
    for (const fs::path& name : names_in(folder_.staging())) {
        const bool may_be_better = kind_ == Kind::provisional && name.string().starts_with(job_prefix);
        if (name == own_.filename() || may_be_better) continue;
        const fs::path taken = displaced() / Uuid::random().text();
        std::error_code gone;
        fs::rename(folder_.staging() / name, taken, gone);
        fs::remove_all(taken, gone);
    }
}

bool Staging::is_users(const fs::path& name) const {
    return fs::exists(fs::symlink_status(folder_.path() / name)) && !fs::exists(folder_.published() / name);
}

void Staging::require_free(const fs::path& name) const {
    if (is_users(name))
        throw Error("{} is in the way, and is not part of this trace", (folder_.path() / name).string());
}

void Staging::publish() const {
    displace_other_attempts();
    if (!fs::exists(displaced()) || folder_.claimant() != claimant_ || folder_.has_final_result())
        throw Error("{} was moved, or taken over by its job or by another recovery", folder_.path().string());
    const TraceFolder staged = area();
    if (const fs::path status = staged.saved_status(); fs::exists(status) && is_users(status.filename()))
        fs::rename(status, staged.streams() / status.filename());
    const std::vector<fs::path> names = names_in(staged.path());
    for (const fs::path& name : names) require_free(name);

    const std::vector<fs::path> earlier = names_in(folder_.published());
    for (auto name = earlier.rbegin(); name != earlier.rend(); ++name) {
        if (fs::exists(folder_.path() / *name)) fs::rename(folder_.path() / *name, displaced() / *name);
    }
    if (kind_ == Kind::provisional) fs::create_directory(folder_.provisional_mark());
    for (const fs::path& name : names) {
        fs::create_directories(folder_.published() / name);
        fs::rename(staged.path() / name, folder_.path() / name);
    }
    if (kind_ != Kind::provisional) fs::remove(folder_.provisional_mark());
}

}  // namespace commtrail
