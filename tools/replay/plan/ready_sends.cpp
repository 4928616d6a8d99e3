#include "tools/replay/plan/ready_sends.hpp"

namespace commtrail::replay {

void secure_ready_sends(ReplayTeam& team, const Definitions& definitions, Script& script) {
    const bool keeps_order = !script.has_postponed_waits && !script.has_lone_steps() &&
                             script.remarks[raw(Remark::unknown_collective)] == 0 &&
                             script.remarks[raw(Remark::uneven_collective)] == 0 && !lacks_events(definitions.gaps) &&
                             definitions.files.empty() && definitions.windows.empty();
    if (!team.any(!keeps_order)) return;
    team.attempt([&] {
        for (uint64_t index = 0; script.has_ready_sends && index < script.steps.size(); ++index) {
            const Step& step = script.steps.visit(index);
            if (step.action != Action::send || step.mode != SendMode::ready || !step.live) continue;
            script.steps.update(index, [](Step& send) { send.mode = SendMode::standard; });
            script.remark(Remark::not_ready);
        }
    });
}

}  // namespace commtrail::replay
