#include "tools/replay/play/play.hpp"

#include <deque>

#include "tools/cli/command.hpp"
#include "tools/replay/play/player.hpp"
#include "tools/replay/play/watchdog.hpp"

namespace commtrail::replay {
namespace {

void play_threads(ReplayTeam& team, Stage& stage, Ticks origin, std::vector<Measurements>& measured) {
    std::deque<Player> players;
    for (const uint16_t thread : stage.script.threads) {
        players.emplace_back(stage, thread, stage.progress[players.size()], origin, measured[players.size()]);
    }
    team.barrier();
    stage.clock.restart();
    {
        std::vector<std::jthread> others;
        for (size_t i = 1; i < players.size(); ++i) {
            others.emplace_back([&, i] { or_abort(stage.rank, [&] { players[i].play(); }); });
        }
        or_abort(stage.rank, [&] { players[0].play(); });
    }
    for (Player& player : players) player.finish_requests();
    players[0].finish_at(stage.script.finish);
}

}  // namespace

std::vector<Measurements> play(ReplayTeam& team, const Definitions& definitions, const Script& script,
                               const Needs& needs, Ticks origin, Clock& clock, const PlayOptions& options) {
    std::vector<Measurements> measured(script.threads.size());
    or_abort(team.rank(), [&] {
        Communicators comms(definitions, needs, team.rank());
        Windows windows(needs, comms, options.size_scale);
        const std::unique_ptr<Transport> transport =
            options.over_rma ? mailbox_transport(team, definitions, needs) : two_sided_transport(comms, needs);
        Stage stage{team.rank(), definitions, script,
                    options,     comms,       windows,
                    *transport,  clock,       {needs, script.threads.size() > 1}};
        const double slack = 10 * std::max({1.0, options.compute_scale, options.size_scale.factor});
        const Watchdog watchdog(
            script, stage.progress, options.stall_seconds, slack, [&](const Step& step, double seconds) {
                // This thread may not call MPI. The launcher ends the other ranks.
                fmt::print(
                    stderr,
                    "commtrail: rank {} has been in {} for {:.0f} s; if that is no deadlock, raise --stall-limit\n",
                    raw(stage.rank), call_label(definitions, script.calls[step.call]), seconds);
                std::_Exit(cli::exit_bad_input);
            });
        or_abort(team.rank(), [&] {
            play_threads(team, stage, origin, measured);
            transport->close();
            windows.close();
        });
    });
    return measured;
}

}  // namespace commtrail::replay
