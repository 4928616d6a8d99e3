#include "wrappers/runtime/recorder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "output/base/clock.hpp"
#include "output/base/host.hpp"
#include "output/base/launcher.hpp"
#include "output/base/tell_user.hpp"
#include "output/folder/limit.hpp"
#include "output/journal/liveness.hpp"
#include "wrappers/runtime/background.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace fs = std::filesystem;
using journal::Defines;

Recorder::Recorder(const Settings& settings, const Recorder* parent)
    : settings_(settings), folder_(settings.output), home_(folder_) {
    clock::choose(settings.monotonic_clock);
    identity_.first = identity_.latest = clock::sample();
    name_ = journal::new_journal_name();
    // A spawned job's journals must be in the trace folder, where they tell the first job that it is not alone.
    try {
        if (!settings.scratch.empty() && std::getenv(parent_variable) == nullptr)
            open_in_scratch(settings.scratch, settings);
    } catch (const std::exception& error) {
        tell_user(fmt::format("commtrail: process {} cannot use --scratch, and records in the trace folder: {}\n",
                              getpid(), error.what()));
    }
    try {
        if (!writer_) open_in_trace_folder(settings);
    } catch (const std::exception& error) {
        tell_user(fmt::format("commtrail: process {} is not recorded: {}\n", getpid(), error.what()));
    }
    if (parent != nullptr) inherit_definitions(*parent);
    describe_process(settings);
}

void Recorder::inherit_definitions(const Recorder& parent) {
    for (const auto& define_again : parent.early_definitions_) define_again(*this);
    names_ = parent.names_;
    regions_ = parent.regions_;
    modules_ = parent.modules_;
    call_site_ids_ = parent.call_site_ids_;
    call_sites_ = parent.call_sites_;
    tag_names_ = parent.tag_names_;
}

void Recorder::open_in_scratch(const fs::path& scratch, const Settings& settings) {
    home_ = TraceFolder::in_scratch(scratch, Uuid::random());  // Until the run is known.
    home_.create_privately();
    try {
        open_journal(settings);
    } catch (const std::exception&) {
        home_.remove_if_empty();
        throw;
    }
    folder_existed_ = false;
    scratch_ = scratch;
}

void Recorder::open_in_trace_folder(const Settings& settings) {
    const std::string parent = environment_value(parent_variable);
    home_ = folder_ = parent.empty() ? folder_.first_free() : folder_;
    if (const std::optional<Uuid> run = folder_.claimant();
        !parent.empty() && (run ? !parent.starts_with(run->text()) : folder_.has_result()))
        throw Error("{} is no longer the trace folder of its parent", folder_.path().string());
    folder_existed_ = fs::exists(home_.path());
    try {
        open_journal_in_shared_folder(settings);
    } catch (const journal::MappingRefused&) {
        remove_empty_folder();
        if (!open_on_this_node(settings)) throw;
        // This empty journal tells the first job that it is not alone, until the real one replaces it.
        if (!parent.empty()) File(journal::Files(folder_.journals(), name_).definitions(), O_WRONLY | O_CREAT).close();
    } catch (const std::exception&) {
        remove_empty_folder();
        throw;
    }
}

/// Until the journal's first file is there, another process may find the folder empty and remove it.
void Recorder::open_journal_in_shared_folder(const Settings& settings) {
    constexpr int most_attempts = 8;
    for (int attempt = 1; !writer_; ++attempt) {
        try {
            open_journal(settings);
        } catch (const journal::MappingRefused&) {
            throw;
        } catch (const std::exception&) {
            if (attempt == most_attempts) throw;
        }
    }
}

bool Recorder::open_on_this_node(const Settings& settings) {
    for (const std::string& scratch : {temporary_folder(), std::string("/tmp"), std::string("/dev/shm")}) {
        try {
            open_in_scratch(fs::absolute(scratch), settings);
            return true;
        } catch (const std::exception&) {
            continue;
        }
    }
    home_ = folder_;
    return false;
}

void Recorder::start_heartbeat() {
    if (!writer_ || beats_.exchange(true)) return;
    background::repeat(journal::heartbeat_period, [this] {
        if (has_heartbeat_) writer_->beat();
        if (holds_folder_) {
            const TraceFolder folder(held_folder_->find());
            if (folder.claimant() == identity().run) folder.beat();
        }
        return journal::heartbeat_period;
    });
}

TraceFolder Recorder::folder() {
    if (holds_folder_) return TraceFolder(held_folder_->find());
    return writer_ && !is_in_scratch() ? TraceFolder(writer_->files().folder().parent_path()) : folder_;
}

void Recorder::hold_folder() {
    try {
        if (holds_folder_ || (writer_ && !is_in_scratch())) return;
        held_folder_.emplace(folder_.path());
        holds_folder_ = true;
    } catch (const Error&) {
        // The user has been told that it cannot be written.
    }
}

void Recorder::open_journal(const Settings& settings) {
    const auto on_stop = [this](const std::string& reason) {
        tracer().change_state([](Tracer& all) { all.stopped = true; });
        // If the journal was deleted, its folder may be another job's by now. The user is told at the end.
        std::error_code absent;
        const journal::Files own = files();
        if (!fs::exists(own.live(), absent) || !TraceFolder(own.folder().parent_path()).is_first_to("stop")) return;
        tell_user(fmt::format("commtrail: recording has stopped, and the program goes on: {}\n", reason));
    };
    const auto on_first_drop = [this] {
        if (!has_default_limit(settings_) || !TraceFolder(files().folder().parent_path()).is_first_to("drop")) return;
        tell_user(
            "commtrail: a rank has reached its share of half of the free space. Recording goes on, and keeps the "
            "totals "
            "and the most recent events. --max-size sets another limit.\n");
    };
    fs::create_directories(home_.journals());
    // Until MPI has started, only the launcher tells how many share the room.
    const journal::Limit limit = limit_of_rank(settings, folder_, home_, launcher_rank().value_or(LauncherRank{}).size);
    writer_ = std::make_unique<journal::Writer>(
        journal::Files(home_.journals(), name_),
        journal::Writer::Options{limit.journal, settings.reserve, clock::sample, on_stop, call_on_own_stack,
                                 settings.pack, on_first_drop});
    writer_->set_limit(limit);
}

void Recorder::describe_process(const Settings& settings) {
    constexpr size_t most_arguments = 1000;  // They must fit one OTF2 record.
    Process& process = identity_.process;
    process.host = name(host_name());
    process.pid = static_cast<uint64_t>(getpid());
    std::error_code unknown;
    process.program = name(fs::read_symlink("/proc/self/exe", unknown).string());
    if (settings.keep_arguments) {
        std::ifstream command_line("/proc/self/cmdline");
        std::string word;
        std::getline(command_line, word, '\0');
        while (process.arguments.size() < most_arguments && std::getline(command_line, word, '\0'))
            process.arguments.push_back(name(word));
    }
    if (const std::optional<LauncherRank> place = launcher_rank()) {
        identity_.rank = WorldRank{place->rank};
        identity_.size = place->size;
    }
    identity_.clock = clock::identity();
    identity_.counts_nanoseconds = !clock::uses_counter;
    identity_.has_call_paths = settings.call_depth > 1;
}

template <typename Map, typename Row>
auto Recorder::intern(Map& known, const typename Map::key_type& key, Defines what, const Row& row) {
    const std::lock_guard lock(mutex_);
    const auto [place, is_new] = known.try_emplace(key, static_cast<typename Map::mapped_type>(known.size()));
    if (is_new) {
        define(what, place->second, row);
        if constexpr (std::is_same_v<Row, journal::CallSite>) call_sites_.add(row);
    }
    return place->second;
}

NameId Recorder::name(std::string_view text) {
    const std::string copy(text);
    return intern(names_, copy, Defines::name, copy);
}

RegionId Recorder::region(std::string_view name, Role role) {
    const Region row{std::string(name), role};
    return intern(regions_, {row.name, role}, Defines::region, row);
}

ModuleId Recorder::module(const Module& module) {
    return intern(modules_, {module.path, module.build_id}, Defines::module, module);
}

journal::CallSiteId Recorder::call_site(RegionId region, SiteId site) {
    return intern(call_site_ids_, {region, site}, Defines::call_site, journal::CallSite{region, site});
}

GroupId Recorder::group(const Group& group) { return intern(groups_, group, Defines::group, group); }

journal::CallSite Recorder::call_site_at(journal::CallSiteId id) {
    const std::lock_guard lock(mutex_);
    return call_sites_[id];
}

void Recorder::name_tag(Tag tag, std::string_view text) {
    const NameId id = name(text);
    const std::lock_guard lock(mutex_);
    if (std::exchange(tag_names_.try_emplace(tag, NameId::none).first->second, id) != id)
        define(Defines::tag_name, tag, id);
}

void Recorder::identify(const std::function<void(journal::Identity&)>& change) {
    const std::lock_guard lock(mutex_);
    const bool had_run = !identity_.run.is_nil();
    change(identity_);
    if (writer_ && !had_run && !identity_.run.is_nil())
        writer_->set_limit(limit_of_rank(settings_, folder_, home_, identity_.size));
    identity_.latest = clock::sample();
    has_heartbeat_ = journal::has_heartbeat(raw(identity_.rank), identity_.size);
    if (writer_) writer_->identify(identity_);
}

journal::Identity Recorder::identity() {
    const std::lock_guard lock(mutex_);
    return identity_;
}

void Recorder::remove_empty_folder() const {
    std::error_code in_use;
    if (!home_.claimant()) fs::remove(home_.journals(), in_use);
    if (!folder_existed_) rmdir(home_.path().c_str());
}

void Recorder::move_to(const TraceFolder& folder, const Uuid& run) {
    has_joined_run_ = true;
    folder_ = folder;
    const TraceFolder home = is_in_scratch() ? TraceFolder::in_scratch(scratch_, run) : folder;
    if (home.path() == home_.path()) return;
    try {
        if (is_in_scratch()) home.create_privately();
        if (is_in_scratch()) fs::create_directories(home.journals());
    } catch (const std::exception&) {
        return;  // The journal stays where it is, and is converted from there.
    }
    if (writer_) writer_->move_to(home.journals());
    remove_empty_folder();
    home_ = home;
}

void Recorder::discard() {
    files().remove();
    remove_empty_folder();
}

}  // namespace commtrail
