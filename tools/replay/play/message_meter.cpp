#include "tools/replay/play/message_meter.hpp"

#include <fmt/format.h>

#include "output/model/definition_labels.hpp"

namespace commtrail::replay {

void MessageMeter::fill(const Request& message) const {
    if (message.step.action == Action::send) return fill_pattern(identity(message), message.contents());
    std::memset(message.data(), 0, message.bytes.value);
}

WorldRank MessageMeter::peer(const Step& step) const {
    return stage_.definitions.world_rank(step.comm, stage_.rank, step.peer);
}

Identity MessageMeter::identity(const Request& message) const {
    const Step& step = message.step;
    if (step.action == Action::send) return {step.comm, stage_.rank, peer(step), step.tag, message.index};
    return {step.comm, peer(step), stage_.rank, step.tag, step.partner};
}

void MessageMeter::check_data(const Request& message) {
    constexpr size_t most_faults_shown = 5;
    ++measured_.checked;
    const std::optional<std::string> fault = find_fault(identity(message), message.contents());
    if (!fault) return;
    ++measured_.faulty;
    if (measured_.faults.size() == most_faults_shown) return;
    const Step& step = message.step;
    measured_.faults.push_back(fmt::format("The message from rank {} to rank {} with tag {} on {} ({}) {}.",
                                           raw(peer(step)), raw(stage_.rank), raw(step.tag),
                                           comm_label(stage_.definitions, step.comm),
                                           call_label(stage_.definitions, stage_.script.calls[step.call]), *fault));
}

void MessageMeter::log(const Request& message, int64_t time, bool starts) {
    const Step& step = message.step;
    const std::lock_guard lock(stage_.messages_mutex);
    options_.messages->append({time, message.started, step.begin, step.done, message.bytes,
                               stage_.script.calls[step.call], step.comm, peer(step), step.tag, step.direction(),
                               starts});
}

}  // namespace commtrail::replay
