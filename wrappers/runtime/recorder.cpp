#include "wrappers/runtime/recorder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "output/base/clock.hpp"
#include "output/base/host.hpp"
#include "output/base/launcher.hpp"
#include "output/base/tell_user.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace fs = std::filesystem;
using journal::Defines;

Recorder::Recorder(const Settings& settings, const Recorder* parent) : folder_(settings.output), home_(folder_) {
    clock::choose(settings.monotonic_clock);
    identity_.first = identity_.latest = clock::sample();
    name_ = fmt::format("{}-{}-{:08x}", host_name(), getpid(), static_cast<uint32_t>(Uuid::random().low));
    // A spawned job's journals must be in the trace folder, where they tell the first job that it is not alone.
    const bool is_spawned = std::getenv(parent_variable) != nullptr;
    if (!settings.scratch.empty() && !is_spawned) open_in_scratch(settings);
    try {
        if (!writer_) {
            home_ = folder_ = is_spawned ? folder_ : folder_.first_free();
            open_journal(settings);
        }
    } catch (const std::exception& error) {
        remove_empty_folder();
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
    sites_ = parent.sites_;
    call_site_ids_ = parent.call_site_ids_;
    call_sites_ = parent.call_sites_;
    tag_names_ = parent.tag_names_;
}

void Recorder::open_in_scratch(const Settings& settings) {
    try {
        home_ = TraceFolder::in_scratch(settings.scratch, Uuid::random());  // Until the run is known.
        open_journal(settings);
        scratch_ = settings.scratch;
    } catch (const std::exception& error) {
        remove_empty_folder();
        tell_user(fmt::format("commtrail: process {} cannot use --scratch, and records in the trace folder: {}\n",
                              getpid(), error.what()));
    }
}

void Recorder::open_journal(const Settings& settings) {
    folder_existed_ = fs::exists(home_.path());
    const auto on_stop = [this](const std::string& reason) {
        tracer().change_state([](Tracer& all) { all.stopped = true; });
        if (!home_.is_first_to("stop")) return;
        tell_user(fmt::format("commtrail: recording has stopped, and the program goes on: {}\n", reason));
    };
    fs::create_directories(home_.journals());
    writer_ = std::make_unique<journal::Writer>(
        journal::Files(home_.journals(), name_),
        journal::Writer::Options{settings.max_size, settings.reserve, clock::sample, on_stop, call_on_own_stack});
}

void Recorder::describe_process(const Settings& settings) {
    constexpr size_t most_arguments = 1000;  // They must fit one OTF2 record.
    Process& process = identity_.process;
    process.host = name(host_name());
    process.pid = static_cast<uint64_t>(getpid());
    std::error_code unknown;
    process.program = name(fs::read_symlink("/proc/self/exe", unknown).string());
    std::ifstream command_line("/proc/self/cmdline");
    std::string word;
    std::getline(command_line, word, '\0');
    while (process.arguments.size() < most_arguments && std::getline(command_line, word, '\0')) {
        process.arguments.push_back(name(word));
    }
    if (const std::optional<LauncherRank> place = launcher_rank()) {
        identity_.rank = WorldRank{place->rank};
        identity_.size = place->size;
    }
    identity_.clock = clock::identity();
    identity_.counts_nanoseconds = !clock::uses_counter;
    identity_.budget = settings.max_size;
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

SiteId Recorder::site(ModuleId module, uint64_t offset, SiteId caller) {
    return intern(sites_, {module, offset, caller}, Defines::site, Site{module, offset, caller});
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
    change(identity_);
    identity_.latest = clock::sample();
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
    std::error_code told_by_the_writer;
    if (is_in_scratch()) fs::create_directories(home.journals(), told_by_the_writer);
    if (writer_) writer_->move_to(home.journals());
    remove_empty_folder();
    home_ = home;
}

void Recorder::discard() {
    files().remove();
    remove_empty_folder();
}

}  // namespace commtrail
