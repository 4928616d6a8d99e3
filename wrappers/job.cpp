#include "wrappers/job.hpp"

#include <fmt/core.h>

#include "output/convert/finalization.hpp"
#include "output/convert/recovery.hpp"
#include "output/tag_names.hpp"
#include "wrappers/collective.hpp"

namespace commtrail {
namespace {

constexpr uint64_t world_model = 0;
constexpr size_t uuid_length = 36;

/// Whether `flag` is set on any rank. Only the root learns it.
bool on_any_rank(Team& team, bool flag) {
    team.gather([&](const std::string& below) { flag = flag || !below.empty(); }, [&] { return flag ? "1" : ""; });
    return flag;
}

[[noreturn]] void abort_partly_traced_job() {
    tell_user(fmt::format(
        "commtrail: only some ranks seem to have the tracer preloaded: the others did not answer within {} s of "
        "MPI_Init. Trace all ranks or none (or raise --start-timeout). Ending the job.\n",
        tracer().settings.start_timeout_seconds));
    PMPI_Abort(MPI_COMM_WORLD, 2);
    std::_Exit(2);
}

/// What the first rank does for all.
void apply_shared_settings() {
    std::vector<std::string> complaints = tracer().complaints;
    try {
        const std::filesystem::path& file = tracer().settings.tag_names;
        for (const auto& [tag, name] : file.empty() ? std::map<Tag, std::string>() : read_tag_names(file))
            recorder().name_tag(tag, name);
    } catch (const std::exception& error) {
        complaints.emplace_back(error.what());
    }
    for (const std::string& complaint : complaints) tell_user("commtrail: ignored: " + complaint + "\n");
}

bool others_have_ended(const TraceFolder& folder, size_t ranks) {
    const std::vector<journal::Files> journals = journal::Files::list(folder.journals());
    return journals.size() >= ranks && !journal::any_is_locked(journals);
}

}  // namespace

struct Job::Agreement {
    Uuid run{};
    Uuid job{};
    std::string folder{};
    bool clocks_differ = false;
    Uuid link{};  ///< Of the intercommunicator to a traced parent.

    auto fields() { return std::tie(run, job, folder, clocks_differ, link); }
};

Job& job() {
    static auto* const instance = new Job;
    return *instance;
}

Job::Agreement Job::propose(bool clocks_differ, bool is_spawned) {
    Agreement proposal{Uuid::random(), {}, recorder().folder().path(), clocks_differ};
    const std::string_view parent = std::getenv(parent_variable) != nullptr ? std::getenv(parent_variable) : "";
    if (is_spawned && parent.size() == 2 * uuid_length) {
        proposal.job = proposal.run;
        proposal.run = Uuid::parse(parent.substr(0, uuid_length)).value_or(Uuid{});
        proposal.link = Uuid::parse(parent.substr(uuid_length)).value_or(Uuid{});
        return proposal;
    }
    if (has_started_) proposal.run = uuid_;
    proposal.job = proposal.run;
    try {
        const TraceFolder wanted(tracer().settings.output);
        unsigned number = 1;
        while (!has_started_ && !wanted.sibling(number).claim(proposal.run)) ++number;
        if (!has_started_) proposal.folder = wanted.sibling(number).path();
    } catch (const std::exception&) {
        // The journal could not be opened either, and the user has been told.
    }
    return proposal;
}

Job::Agreement Job::agree(bool is_spawned) {
    const uint64_t patience_ns = tracer().settings.start_timeout_seconds * 1'000'000'000;
    team_ = MpiTeam::of_world(clock::monotonic_ns() + patience_ns);
    if (!team_) abort_partly_traced_job();
    // A rank whose clock differs from its parent's in the tree says so.
    const std::string own_clock = recorder().identity().clock.text();
    bool clocks_differ = false;
    try {
        team_->gather([&](const std::string& below) { clocks_differ = clocks_differ || below != own_clock; },
                      [&] { return clocks_differ ? "" : own_clock; });
    } catch (const MpiTeam::TimedOut&) {
        abort_partly_traced_job();  // An untraced rank's own MPI_Comm_dup has matched ours.
    }
    team_->deadline_ns = UINT64_MAX;
    Agreement agreement = team_->is_root() ? propose(clocks_differ, is_spawned) : Agreement();
    const std::string message = team_->broadcast(journal::encoded(agreement.fields()));
    auto fields = agreement.fields();
    journal::Cursor(message).decode(fields);
    return agreement;
}

void Job::take_place(const Agreement& agreement, int rank, int size) {
    recorder().move_to(TraceFolder(agreement.folder));
    uuid_ = agreement.job;
    recorder().identify([&](journal::Identity& identity) {
        identity.run = agreement.run;
        identity.job = agreement.job;
        identity.rank = WorldRank{rank};
        identity.size = size;
        identity.offsets = offsets_;
    });

    if (!std::exchange(has_started_, true) && rank == 0) apply_shared_settings();
}

void Job::start_world(Call& init) {
    int thread_level = MPI_THREAD_SINGLE;
    MPI_Comm parent = MPI_COMM_NULL;
    PMPI_Query_thread(&thread_level);
    PMPI_Comm_get_parent(&parent);
    if (thread_level == MPI_THREAD_MULTIPLE) threads_overlap = true;
    const Agreement agreement = agree(parent != MPI_COMM_NULL);
    if (agreement.clocks_differ) {
        const journal::Identity identity = recorder().identity();
        offsets_ = clocks_.emplace(*team_, identity.clock).measure(identity);
    }
    {
        const std::lock_guard lock(mutex_);
        take_place(agreement, team_->rank(), team_->size());
        PMPI_Comm_group(MPI_COMM_WORLD, &world_groups_[world_model]);
    }
    define_predefined_comms(init.point());
    Collective(init, Operation::create_handle, MPI_COMM_WORLD).begin_blocking();
    init.complete(event::CommCreate{id_of(MPI_COMM_WORLD)});
    init.complete(event::CommCreate{id_of(MPI_COMM_SELF)});
    if (parent == MPI_COMM_NULL) return;
    spans_jobs = true;
    has_met_outsiders = agreement.link.is_nil();
    NewComm link(parent);
    link.state.is_first_group = false;
    const Uuid link_uuid = has_met_outsiders ? uuid_.child({'p'}) : agreement.link;
    init.complete(event::CommCreate{define_comm(std::move(link), link_uuid, CommId::none, init.point()).id});
}

void Job::finish_journal(const std::vector<ClockOffset>& offsets) {
    tracer().change_state([](Tracer& all) { all.detached = true; });
    recorder().identify([&](journal::Identity& identity) {
        identity.offsets = offsets;
        identity.finished = true;
    });
}

void Job::end_world(Call& finalize) {
    if (!team_) return;
    std::unique_lock lock(mutex_);
    const bool has_sessions = world_groups_.size() > 1;
    lock.unlock();
    const bool others_go_on = !team_->broadcast(on_any_rank(*team_, spans_jobs || has_sessions) ? "1" : "").empty();
    if (clocks_) offsets_ = clocks_->measure(recorder().identity());
    clocks_.reset();
    collect_freed_receives(finalize, true);
    finalize.complete(event::CommDestroy{id_of(MPI_COMM_WORLD)});
    finalize.complete(event::CommDestroy{id_of(MPI_COMM_SELF)});
    end_session(world_model);
    if (!others_go_on) {
        finalize.leave();
        finish_journal(offsets_);
        const Settings& settings = tracer().settings;
        const Finalization result =
            finalize_trace(*team_, recorder().files(), recorder().identity(), recorder().folder(), settings.reserve);
        if (!result.succeeded || !settings.quiet) tell_user(result.message);
    }
    team_.reset();
}

void Job::start_session(uint64_t session, MPI_Group world) {
    threads_overlap = true;  // Each session has a thread level of its own.
    const std::lock_guard lock(mutex_);
    world_groups_[session] = world;
    if (has_started_) return;
    int rank = 0;
    int size = 0;
    PMPI_Group_rank(world, &rank);
    PMPI_Group_size(world, &size);
    Agreement agreement{.folder = recorder().folder().path()};
    try {
        std::optional<Uuid> run;
        for (unsigned number = 1; !run; ++number) {
            const TraceFolder folder = TraceFolder(tracer().settings.output).sibling(number);
            if ((run = folder.take_seat(rank, size))) agreement = {*run, *run, folder.path()};
        }
    } catch (const std::exception&) {
        // As in `propose`.
    }
    take_place(agreement, rank, size);
}

void Job::end_session(uint64_t session) {
    const std::lock_guard lock(mutex_);
    if (auto ended = world_groups_.extract(session)) PMPI_Group_free(&ended.mapped());
}

void Job::leave_trace() {
    if (tracer().detached || is_running()) return;
    finish_journal(offsets_);
    if (recorder().writer() == nullptr) return;
    recorder().writer()->unlock();
    const TraceFolder& folder = recorder().folder();
    try {
        if (!others_have_ended(folder, static_cast<size_t>(recorder().identity().size)) ||
            !folder.is_first_to("convert"))
            return;
        const std::string summary = recover(folder, folder, tracer().settings.reserve);
        if (!tracer().settings.quiet) tell_user(summary);
    } catch (const std::exception& error) {
        if (!std::filesystem::exists(folder.anchor())) tell_user(fmt::format("commtrail: {}\n", error.what()));
    }
}

void Job::exit() {
    if (tracer().detached || tracer().recorder_if_open() == nullptr) return;
    if (has_started_) return leave_trace();
    if (has_tried_to_start) return;
    tracer().change_state([](Tracer& all) { all.detached = true; });
    recorder().discard();
}

MPI_Group Job::world_group() {
    const std::lock_guard lock(mutex_);
    return world_groups_.empty() ? MPI_GROUP_NULL : world_groups_.begin()->second;
}

Uuid Job::next_of_kind(const Uuid& kind, std::map<Uuid, uint64_t>* counts) {
    const std::lock_guard lock(mutex_);
    return kind.child({(counts != nullptr ? *counts : counts_)[kind]++});
}

std::vector<std::string> Job::environment_of_child(const Uuid& link) const {
    std::vector<std::string> words;
    const auto pass_on = [&](const std::string& name) {
        if (const char* value = std::getenv(name.c_str())) words.push_back(name + "=" + value);
    };
    pass_on("LD_PRELOAD");
    pass_on("LD_LIBRARY_PATH");
    for (const Setting& setting : all_settings()) {
        if (!setting.is_path()) pass_on(setting.variable());
    }
    words.push_back("COMMTRAIL_OUTPUT=" + recorder().folder().path().string());
    words.push_back(fmt::format("{}={}{}", parent_variable, recorder().identity().run.text(), link.text()));
    return words;
}

}  // namespace commtrail
