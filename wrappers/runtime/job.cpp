#include "wrappers/runtime/job.hpp"

#include "output/base/tell_user.hpp"
#include "output/clocks/job_clocks.hpp"
#include "output/model/tag_names.hpp"
#include "wrappers/runtime/agreement.hpp"
#include "wrappers/runtime/background.hpp"
#include "wrappers/runtime/departure.hpp"

namespace commtrail {
namespace {

constexpr uint64_t world_model = 0;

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

}  // namespace

Job& job() {
    static auto* const instance = new Job;
    return *instance;
}

void Job::take_place(const Agreement& agreement, int rank, int size) {
    recorder().move_to(TraceFolder(agreement.folder), agreement.run);
    if (rank == agreement.io_root) recorder().hold_folder();
    uuid_ = agreement.job;
    recorder().identify([&](journal::Identity& identity) {
        identity.run = agreement.run;
        identity.job = agreement.job;
        identity.rank = WorldRank{rank};
        identity.size = size;
    });

    if (!std::exchange(has_started_, true) && rank == 0) apply_shared_settings();
}

Uuid Job::start_world(bool is_spawned) {
    int thread_level = MPI_THREAD_SINGLE;
    PMPI_Query_thread(&thread_level);
    if (thread_level == MPI_THREAD_MULTIPLE) threads_overlap = true;
    team_ = join_team();
    const Agreement agreement = agree(*team_, is_spawned, has_started_ ? std::optional(uuid_) : std::nullopt);
    io_root_ = agreement.io_root;
    const auto collectors = agreement.has_collectors ? std::optional<size_t>(agreement.collectors) : std::nullopt;
    delivery_ = {TraceFolder(agreement.folder), agreement.packs, collectors, tracer().settings.reserve,
                 agreement.is_claimed ? agreement.folder : ""};
    clocks_.emplace(*team_, recorder().identity().clock, agreement.clocks_differ);
    {
        const std::lock_guard lock(mutex_);
        take_place(agreement, team_->rank(), team_->size());
        PMPI_Comm_group(MPI_COMM_WORLD, &world_groups_[world_model]);
    }
    measure_clock();
    if (is_spawned) spans_jobs = true;
    return agreement.link.is_nil() ? uuid_.child({'p'}) : agreement.link;
}

void Job::measure_clock() {
    const ClockSync::Result measured = clocks_->measure(recorder().identity());
    if (measured.offsets.empty()) return;
    recorder().identify([&](journal::Identity& identity) {
        identity.clock = measured.clock;
        identity.offsets = measured.offsets;
    });
}

void Job::finish_journal() {
    background::stop();
    tracer().change_state([](Tracer& all) { all.detached = true; });
    recorder().identify([](journal::Identity& identity) { identity.finished = true; });
}

void Job::end_world(const std::function<void(bool converts)>& record_end) {
    if (!team_) return;

    const bool others_go_on = on_own_stack([&] {
        const bool goes_on = team_->any(spans_jobs || has_sessions());
        measure_clock();
        least_latency_ = clocks_->least_latency();
        clocks_.reset();
        return goes_on;
    });
    record_end(!others_go_on);  // It may run callbacks of the program.
    on_own_stack([&] { leave_world(!others_go_on); });
}

void Job::leave_world(bool converts) {
    end_session(world_model);
    if (converts) {
        finish_journal();
        journal::Identity identity = recorder().identity();
        identity.offsets = offsets_that_fit_messages(*team_, recorder().files(), identity, least_latency_);
        RootedTeam team(*team_, io_root_);
        delivery_->folder = recorder().folder();
        const Finalization result = finalize_trace(team, recorder().files(), identity, *delivery_);
        if (!result.succeeded || !tracer().settings.quiet) tell_user(result.message);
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
    take_place(take_rank_slot(rank, size), rank, size);
}

void Job::end_session(uint64_t session) {
    const std::lock_guard lock(mutex_);
    if (auto ended = world_groups_.extract(session)) PMPI_Group_free(&ended.mapped());
}

void Job::leave_trace() {
    if (tracer().detached || is_running()) return;
    finish_journal();
    depart();
}

void Job::exit() {
    if (tracer().detached || tracer().recorder_if_open() == nullptr) return;
    if (has_started_) return leave_trace();
    background::stop();
    if (tracer().has_tried_to_start) return;
    tracer().change_state([](Tracer& all) { all.detached = true; });
    recorder().discard();
}

bool Job::has_sessions() {
    const std::lock_guard lock(mutex_);
    return world_groups_.size() > world_groups_.count(world_model);
}

MPI_Group Job::world_group() {
    const std::lock_guard lock(mutex_);
    return world_groups_.empty() ? MPI_GROUP_NULL : world_groups_.begin()->second;
}

Uuid Job::next_of_kind(const Uuid& kind, std::map<Uuid, uint64_t>* counts) {
    const std::lock_guard lock(mutex_);
    return kind.child({(counts != nullptr ? *counts : counts_)[kind]++});
}

}  // namespace commtrail
