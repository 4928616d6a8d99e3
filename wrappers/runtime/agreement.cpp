#include "wrappers/runtime/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "output/base/host.hpp"
#include "output/base/launcher.hpp"
#include "output/base/tell_user.hpp"
#include "output/team/mpi_team.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

/// What some ranks have in common, before they agree.
struct Survey {
    Uuid clock{};           ///< Nil if their clocks differ.
    std::string scratch{};  ///< That of the first of them that records in scratch.
};

}  // namespace

namespace journal {
COMMTRAIL_FIELDS(Survey, r.clock, r.scratch)
COMMTRAIL_FIELDS(Agreement, r.run, r.job, r.folder, r.clocks_differ, r.link, r.lacks_io_root, r.packs, r.has_collectors,
                 r.collectors, r.is_claimed)
}  // namespace journal

namespace {

constexpr size_t uuid_length = 36;

[[noreturn]] void abort_partly_traced_job() {
    tell_user(fmt::format(
        "commtrail: only some ranks seem to have the tracer preloaded: the others did not answer within {} s of "
        "MPI_Init. Trace all ranks or none (or raise --start-timeout). Ending the job.\n",
        tracer().settings.start_timeout_seconds));
    let_launcher_pass_output_on();
    PMPI_Abort(MPI_COMM_WORLD, 2);
    std::_Exit(2);
}

/// Leaves in a claimed folder what a recovery needs to know.
void note_settings(const TraceFolder& folder, const Uuid& run, const std::string& scratch) {
    const Settings& settings = tracer().settings;
    folder.note_starter(environment_value(starter_variable));
    const std::filesystem::path noted = scratch.empty() ? settings.scratch.string() : scratch;
    if (!noted.empty()) folder.note_scratch(TraceFolder::in_scratch(noted, run));
    if (settings.pack) folder.is_first_to("pack");
}

/// The first of `wanted` and its siblings that is free. Empty if this process cannot write there.
std::string claim_folder(const TraceFolder& wanted, const Uuid& run, const std::string& scratch) {
    try {
        unsigned number = 1;
        while (!wanted.sibling(number).claim(run)) ++number;
        note_settings(wanted.sibling(number), run, scratch);
        return wanted.sibling(number).path();
    } catch (const std::exception&) {
        return {};
    }
}

bool may_create(std::filesystem::path path) {
    std::error_code unknown;
    while (path.has_relative_path() && !std::filesystem::exists(path, unknown)) path = path.parent_path();
    return std::filesystem::is_directory(path, unknown) && access(path.c_str(), W_OK) == 0;
}

Agreement propose(const Survey& survey, bool is_spawned, const std::optional<Uuid>& run) {
    Agreement proposal{Uuid::random(), {}, recorder().folder().path(), survey.clock.is_nil()};
    const std::string parent = environment_value(parent_variable);
    if (is_spawned && parent.size() == 2 * uuid_length) {
        proposal.job = proposal.run;
        proposal.run = Uuid::parse(parent.substr(0, uuid_length)).value_or(Uuid{});
        proposal.link = Uuid::parse(parent.substr(uuid_length)).value_or(Uuid{});
        return proposal;
    }
    if (run) proposal.run = *run;
    proposal.job = proposal.run;
    const Settings& settings = tracer().settings;
    proposal.packs = settings.pack;
    proposal.has_collectors =
        settings.pack || settings.collectors != 0 || !settings.scratch.empty() || !survey.scratch.empty();
    proposal.collectors = settings.collectors;
    proposal.is_claimed = run && !run->is_nil();
    if (run) return proposal;
    const std::string claimed = claim_folder(TraceFolder(settings.output), proposal.run, survey.scratch);
    proposal.is_claimed = !claimed.empty();
    if (proposal.is_claimed) proposal.folder = claimed;
    // Without scratch, the journal could not be opened either, and the user has been told.
    proposal.lacks_io_root = claimed.empty() && recorder().is_in_scratch();
    return proposal;
}

void find_io_root(Team& world, Agreement& agreement, const std::string& scratch) {
    const int own = may_create(agreement.folder) && !world.is_root() ? world.rank() : world.size();
    agreement.io_root = world.all_reduce(own, std::ranges::min) % world.size();
    RootedTeam team(world, agreement.io_root);
    const std::string claimed =
        team.broadcast(team.is_root() ? claim_folder(TraceFolder(agreement.folder), agreement.run, scratch) : "");
    agreement.is_claimed = !claimed.empty();
    if (agreement.is_claimed) {
        agreement.folder = claimed;
    } else if (team.is_root()) {
        tell_user(fmt::format("commtrail: no rank can write the trace folder {}\n", agreement.folder));
    }
}

}  // namespace

std::unique_ptr<MpiTeam> join_team() {
    auto team =
        MpiTeam::of_world(MpiTeam::Clock::now() + std::chrono::seconds(tracer().settings.start_timeout_seconds));
    if (!team) abort_partly_traced_job();
    return team;
}

Agreement agree(MpiTeam& world, bool is_spawned, const std::optional<Uuid>& run) {
    Survey survey{recorder().identity().clock, recorder().scratch()};
    try {
        survey = world.reduce(survey, [](const Survey& a, const Survey& b) {
            return Survey{a.clock == b.clock ? a.clock : Uuid{}, a.scratch.empty() ? b.scratch : a.scratch};
        });
    } catch (const MpiTeam::TimedOut&) {
        abort_partly_traced_job();  // An untraced rank's own MPI_Comm_dup has matched ours.
    }
    world.deadline = MpiTeam::Clock::time_point::max();
    Agreement agreement = world.share(world.is_root() ? propose(survey, is_spawned, run) : Agreement());
    if (agreement.lacks_io_root) find_io_root(world, agreement, survey.scratch);
    return agreement;
}

Agreement take_rank_slot(int rank, int size) {
    Agreement agreement{.folder = recorder().folder().path()};
    try {
        std::optional<Uuid> run;
        for (unsigned number = 1; !run; ++number) {
            const TraceFolder folder = TraceFolder(tracer().settings.output).sibling(number);
            if ((run = folder.take_rank_slot(rank, size))) agreement = {*run, *run, folder.path()};
        }
        note_settings(TraceFolder(agreement.folder), *run, recorder().scratch());
    } catch (const std::exception&) {
        // The user is told when the journal cannot be opened, or cannot be handed in.
    }
    return agreement;
}

std::vector<std::string> environment_of_child(const Uuid& link) {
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
