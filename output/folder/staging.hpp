// How every result gets into its folder: claim the folder, write beside it, and move the result into place.
#pragma once

#include "output/base/file.hpp"
#include "output/folder/folder.hpp"

namespace commtrail {

/// Claims `folder` for a result of `run`, unless an earlier attempt has. Throws an Error if it holds anything else.
void claim_for_result(const TraceFolder& folder, const Uuid& run);

/// One attempt to write a result. It may be killed at any moment. It replaces only what an earlier attempt of the same
/// run has left unfinished or provisional.
///
/// Locks may not reach other nodes, so an attempt also takes away the staging folders of others, which then fail.
class Staging {
public:
    enum class Kind : uint8_t {
        job,          ///< By the job itself, which has claimed the folder at its start.
        final,        ///< By a command. It claims the folder.
        provisional,  ///< The same, but the job or a later recovery may replace the result.
    };

    /// Throws an Error if the folder is not free for the result.
    Staging(TraceFolder folder, const Uuid& run, Kind kind);
    /// Deletes what was not published. A command's claim goes too, if it guards no journals.
    ~Staging();
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;

    const TraceFolder& folder() const { return folder_; }
    /// Where to write the result.
    TraceFolder area() const { return TraceFolder(own_ / "new"); }
    /// The same for the ranks that help the one with the Staging of kind `job`.
    static TraceFolder area_of_job(const TraceFolder& folder, const Uuid& run);
    /// Moves the result into the folder, its anchor or index last. Throws an Error.
    void publish() const;

private:
    /// Takes what this attempt displaces. Nothing creates it again, so it also shows that the attempt still stands.
    std::filesystem::path displaced() const { return own_ / "old"; }
    void displace_other_attempts() const;
    void require_free(const std::filesystem::path& name) const;
    bool is_users(const std::filesystem::path& name) const;

    TraceFolder folder_;
    Kind kind_;
    std::filesystem::path own_;
    std::optional<Uuid> claimant_;
    File lock_;
};

}  // namespace commtrail
