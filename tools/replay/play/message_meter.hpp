// Counts and times the messages of one thread, and checks and lists them where that is asked for.
#pragma once

#include "tools/replay/play/pattern.hpp"
#include "tools/replay/play/stage.hpp"

namespace commtrail::replay {

class MessageMeter {
public:
    MessageMeter(Stage& stage, Measurements& measured) : stage_(stage), options_(stage.options), measured_(measured) {}

    /// Makes the buffer ready for the data check.
    void fill(const Request& message) const;

    void note_start(Request& message, int64_t time) {
        message.started = time;
        if (options_.messages != nullptr) [[unlikely]]
            log(message, time, true);
    }

    void note_end(const Request& message, int64_t time) {
        const Step& step = message.step;
        const bool is_send = step.action == Action::send;
        if (is_send) {
            ++measured_.messages;
            measured_.bytes += static_cast<int64_t>(message.bytes.value);
        }
        if (step.done != UINT64_MAX) {
            Latencies& latencies = measured_.latencies_of(message.bytes, step.direction());
            latencies.recorded.add(std::max(step.done, step.begin.value) - step.begin.value);
            latencies.replayed.add(static_cast<uint64_t>(std::max<int64_t>(time - message.started, 0)));
        }
        if (options_.checks_data && !is_send) [[unlikely]]
            check_data(message);
        if (options_.messages != nullptr) [[unlikely]]
            log(message, time, false);
    }

private:
    WorldRank peer(const Step& step) const;
    Identity identity(const Request& message) const;
    void check_data(const Request& message);
    void log(const Request& message, int64_t time, bool starts);

    Stage& stage_;
    const PlayOptions& options_;
    Measurements& measured_;
};

}  // namespace commtrail::replay
