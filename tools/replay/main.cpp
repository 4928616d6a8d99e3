// `mpiexec -n N commtrail replay INPUT`
#include <unistd.h>

#include <chrono>

#include "output/base/error.hpp"
#include "output/base/launcher.hpp"
#include "output/base/spelling.hpp"
#include "output/base/terminal.hpp"
#include "output/folder/folder.hpp"
#include "tools/cli/command.hpp"
#include "tools/replay/plan/deadlocks.hpp"
#include "tools/replay/plan/draft.hpp"
#include "tools/replay/plan/pairing.hpp"
#include "tools/replay/plan/persistent.hpp"
#include "tools/replay/plan/ready_sends.hpp"
#include "tools/replay/play/mpi.hpp"
#include "tools/replay/play/mpi_replay_team.hpp"
#include "tools/replay/play/play.hpp"
#include "tools/replay/results/messages.hpp"
#include "tools/replay/results/summary.hpp"

namespace commtrail::replay {
namespace {

class ReplayCommand : public cli::Command {
public:
    std::vector<cli::Option> options() override {
        return {
            {"input", "INPUT", "A trace folder or anchor file; or SWIFT mpiuse logs, or their folder", &paths_, true},
            {"--compute-scale", "X", "Scale the time between calls; 0 runs flat out (default 1)", &play_.compute_scale},
            {"--size-scale", "X", "Scale the sizes of messages (default 1)", &play_.size_scale.factor},
            {"--tick-rate", "HZ", "The ticks per second of an mpiuse log, to keep its gaps", &tick_rate_},
            {"--transport", "NAME", "two-sided (the default), or rma for one-sided mailboxes", &transport_},
            {"--check-data", "", "Fill each message with a pattern, and check it on arrival", &play_.checks_data},
            {"--stall-limit", "SECONDS", "Give up on a call that is this much overdue; 0 never does (default 300)",
             &play_.stall_seconds},
            {"--log", "FILE", "Write an mpiuse log with the new times", &log_path_},
            {"-v,--verbose", "", "List each message", &verbose_},
            {"--json", "", "Print the results as JSON", &json_},
        };
    }

    int run() override {
        play_.over_rma = transport_ == "rma";
        // Thread support slows every call, so it is asked for only where threads call MPI. The watchdog's does not, and
        // MPI_THREAD_FUNNELED for its sake would make Open MPI lock as it did not for the program.
        const int wanted = play_.over_rma || has_threads(paths_) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
        // Starting MPI lasts long enough to learn the clock's rate from.
        Clock clock;
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, wanted, &provided);
        const int status = replay_or_refuse(clock, provided >= wanted);
        MPI_Finalize();
        return status;
    }

private:
    int replay_or_refuse(Clock& clock, bool has_thread_support) {
        MpiReplayTeam team;
        int status = cli::exit_bad_input;
        or_abort(team.rank(), [&] {
            try {
                if (team.any(!has_thread_support))
                    throw Refusal{"this replay needs MPI_THREAD_MULTIPLE, which this MPI lacks"};
                status = replay(team, clock);
            } catch (const Refusal& refusal) {
                if (team.leads()) print_message(stderr, "commtrail: {}\n", refusal.message);
            }
        });
        // A launcher may end the other ranks as soon as one exits with a failure.
        std::fflush(stdout);
        team.barrier();
        return status;
    }

    int replay(ReplayTeam& team, Clock& clock) {
        const auto began = std::chrono::steady_clock::now();
        check_options();
        Input input = open_input(team, paths_, static_cast<uint64_t>(tick_rate_.value_or(0)));
        if (const size_t ranks = input.definitions().processes.size(); team.any(ranks != team.size())) {
            throw Refusal{fmt::format("{} has {} ranks, but the job has {}; start it with mpiexec -n {}",
                                      paths_.size() == 1 ? paths_.front() : "the input", ranks, team.size(), ranks)};
        }
        if (!input.has_times()) play_.compute_scale = 0;

        Script script;
        team.attempt([&] { draft_script(*input.trace, team.rank(), script); });
        separate_persistent_collectives(team, input, script);
        const Definitions& definitions = input.definitions();
        pair_steps(team, input, play_.size_scale, script);
        const Bytes memory{static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
        const Needs needs = survey(team, input, {play_.size_scale, largest_tag(), memory}, script);
        prevent_deadlocks(team, definitions, needs, play_.size_scale, script);
        secure_ready_sends(team, definitions, script);
        const Ticks origin{static_cast<uint64_t>(
            team.combined(ReplayTeam::Combine::least,
                          script.finish == Ticks{} ? INT64_MAX : static_cast<int64_t>(script.start.value)))};
        std::optional<Output> log;
        team.attempt([&] {
            if (team.leads() && !log_path_.empty()) open_log(input, log);
        });
        const std::chrono::duration<double> preparation = std::chrono::steady_clock::now() - began;

        Spool<MessageEvent> messages;
        if (verbose_ || !log_path_.empty()) play_.messages = &messages;
        Summary summary =
            summarise(team, input, script, origin, play(team, definitions, script, needs, origin, clock, play_));
        summary.preparation = preparation.count();
        Output list(json_ ? stderr : stdout, "the list of messages");
        if (play_.messages != nullptr)
            write_messages(team, input, messages, verbose_ ? &list : nullptr, log ? &*log : nullptr);
        team.attempt([&] {
            list.flush();
            if (team.leads()) fmt::print("{}", json_ ? as_json(summary) : as_text(summary));
            if (log) log->flush();
        });
        return summary.faulty > 0 ? cli::exit_finding : cli::exit_success;
    }

    void check_options() const {
        const auto check_range = [](std::string_view option, double value, double least, double most) {
            if (value >= least && value <= most) return;
            throw Refusal{fmt::format("{} must be from {} to {}, not {}", option, least, most, value)};
        };
        check_range("--compute-scale", play_.compute_scale, 0, 1e9);
        check_range("--size-scale", play_.size_scale.factor, 0, 1e9);
        check_range("--stall-limit", play_.stall_seconds, 0, 1e9);
        check_range("--tick-rate", tick_rate_.value_or(1), 1, 1e15);
        const std::vector<std::string> transports{"two-sided", "rma"};
        if (std::find(transports.begin(), transports.end(), transport_) == transports.end()) {
            throw Refusal{fmt::format("--transport is two-sided or rma, not {}{}", transport_,
                                      did_you_mean(transport_, transports))};
        }
    }

    void open_log(const Input& input, std::optional<Output>& log) const {
        for (const std::string& path : input.log != nullptr ? input.log->file_names() : paths_) {
            std::error_code absent;
            if (std::filesystem::equivalent(path, log_path_, absent))
                throw Error("--log {} would overwrite the input", log_path_);
        }
        require_replaceable(log_path_, "--log");
        log.emplace(std::filesystem::path(log_path_), "w");
    }

    std::vector<std::string> paths_;
    PlayOptions play_{.size_scale = {}, .stall_seconds = 300};
    std::optional<double> tick_rate_;
    std::string transport_ = "two-sided";
    std::string log_path_;
    bool verbose_ = false;
    bool json_ = false;
} command;

const cli::Registration registration("replay", "Perform a run's communication again (under mpiexec)", command);

}  // namespace
}  // namespace commtrail::replay

int main(int argc, char** argv) {
    // The command line is read before MPI starts, because it decides the level of thread support.
    const std::optional<commtrail::LauncherRank> launched = commtrail::launcher_rank();
    const int status = commtrail::cli::run_command_line(argc, argv, launched && launched->rank != 0);
    // After help or a mistyped option, no rank may exit before the first has printed.
    if (int started = 0; launched && MPI_Initialized(&started) == MPI_SUCCESS && started == 0) {
        std::fflush(stdout);
        MPI_Init(nullptr, nullptr);
        MPI_Finalize();
    }
    return status;
}
