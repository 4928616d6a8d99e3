// The process's journal, and the definitions in it.
#pragma once

#include <tsl/robin_map.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "output/folder/folder.hpp"
#include "output/folder/settings.hpp"
#include "output/journal/writer.hpp"

namespace commtrail {

class Recorder {
public:
    /// Opens the journal, in scratch or in the first folder that no other run has taken. If that fails it says so, and
    /// then records nothing but still hands out ids, so that the rank takes part in what all ranks do together.
    /// In a forked child, `parent` gives the definitions that the child's caches of ids refer to.
    explicit Recorder(const Settings& settings, const Recorder* parent = nullptr);

    // Each of these defines its argument at the first call, and finds it at later ones.
    NameId name(std::string_view text);
    RegionId region(std::string_view name, Role role);
    ModuleId module(const Module& module);

    journal::CallSiteId call_site(RegionId region, SiteId site);
    GroupId group(const Group& group);
    journal::CallSite call_site_at(journal::CallSiteId id);

    template <typename... Values>
    void define(journal::Defines what, const Values&... values) {
        if (writer_) writer_->define(what, values...);
        if (has_joined_run_) return;
        const std::lock_guard lock(early_mutex_);
        early_definitions_.emplace_back([=](Recorder& child) { child.define(what, values...); });
    }
    void name_tag(Tag tag, std::string_view text);

    /// Changes the identity, and records it.
    void identify(const std::function<void(journal::Identity&)>& change);
    journal::Identity identity();

    /// The trace folder, where it is now. Of a rename, a process in scratch learns only if it has called `hold_folder`.
    TraceFolder folder();
    /// As MPI starts. Before that the process must get no thread, since it may fork or never use MPI.
    void start_heartbeat();
    /// For the process that has claimed the trace folder.
    void hold_folder();
    /// The folder of this node that takes the place of the trace folder. Empty if there is none.
    const std::filesystem::path& scratch() const { return scratch_; }
    /// Whether the journal is in a scratch folder, and not in the trace folder.
    bool is_in_scratch() const { return !scratch_.empty(); }
    /// Joins the trace of `run`, which is in `folder`.
    void move_to(const TraceFolder& folder, const Uuid& run);
    /// Null if the journal could not be opened.
    journal::Writer* writer() { return writer_.get(); }
    journal::Files files() { return writer_ ? writer_->files() : journal::Files(home_.journals(), name_); }
    /// A slot in the table of open handles, for an OpenHandle and what follows it.
    void* add_slot() { return writer_ ? writer_->add_slot() : new uint64_t[journal::slot_size / sizeof(uint64_t)](); }
    /// Deletes the journal of a process that never started MPI.
    void discard();

private:
    template <typename Map, typename Row>
    auto intern(Map& known, const typename Map::key_type& key, journal::Defines what, const Row& row);
    void open_in_scratch(const std::filesystem::path& scratch, const Settings& settings);
    void open_in_trace_folder(const Settings& settings);
    /// For a trace folder that cannot hold a live file. False if no folder of this node can either.
    void open_journal_in_shared_folder(const Settings& settings);
    bool open_on_this_node(const Settings& settings);
    void open_journal(const Settings& settings);
    void inherit_definitions(const Recorder& parent);
    void describe_process(const Settings& settings);
    void remove_empty_folder() const;

    const Settings settings_;
    TraceFolder folder_;
    std::optional<HeldFolder> held_folder_;
    std::atomic<bool> holds_folder_ = false;
    std::atomic<bool> beats_ = false;
    std::atomic<bool> has_heartbeat_ = true;
    std::filesystem::path scratch_;
    TraceFolder home_;  ///< Holds the journal.
    bool folder_existed_ = false;
    std::string name_;
    std::unique_ptr<journal::Writer> writer_;
    std::mutex mutex_;
    journal::Identity identity_;
    std::map<std::string, NameId> names_;
    std::map<std::pair<std::string, Role>, RegionId> regions_;
    std::map<std::pair<std::string, std::string>, ModuleId> modules_;

    std::map<std::pair<RegionId, SiteId>, journal::CallSiteId> call_site_ids_;
    Table<journal::CallSiteId, journal::CallSite> call_sites_;
    tsl::robin_map<Group, GroupId, GroupHash> groups_;
    std::map<Tag, NameId> tag_names_;

    std::atomic<bool> has_joined_run_ = false;
    std::mutex early_mutex_;
    /// Those from before MPI started.
    std::vector<std::function<void(Recorder&)>> early_definitions_;
};

}  // namespace commtrail
