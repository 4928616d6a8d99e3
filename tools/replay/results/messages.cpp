#include "tools/replay/results/messages.hpp"

#include <fmt/core.h>

#include "output/labels.hpp"
#include "tools/replay/mpiuse/writer.hpp"

namespace commtrail::replay {
namespace {

void list(std::FILE* listing, const Input& input, WorldRank rank, const MessageEvent& event) {
    const Definitions& definitions = input.definitions();
    const auto label = [](auto nanoseconds) { return seconds_label(static_cast<double>(nanoseconds) * 1e-9); };
    const bool was_timed = input.has_times() && event.recorded_done != UINT64_MAX;
    fmt::print(listing, "{:.9f} rank {} {} rank {}: {} bytes, tag {}, {}, recorded {}, replayed {}, {}\n",
               static_cast<double>(event.started) * 1e-9, raw(rank),
               event.direction == Direction::send ? "sent to" : "received from", raw(event.peer), event.bytes.value,
               tag_label(definitions, event.tag), comm_label(definitions, event.comm),
               was_timed ? label(event.recorded_done - event.recorded_begin.value) : "-",
               label(event.time - event.started), call_label(definitions, event.call));
}

/// Keeps the steps and subtype numbers of a log that was replayed. On each rank a step begins where the last one ended.
class Rows {
public:
    Rows(const Input& input, WorldRank rank) : input_(input), rank_(rank) {}

    mpiuse::Row of(const MessageEvent& event) {
        const auto time = std::max(latest_, static_cast<uint64_t>(std::max<int64_t>(event.time, 0)));
        int32_t step = 0;
        if (input_.log != nullptr) {
            const std::vector<mpiuse::Log::Step>& steps = input_.log->steps();
            for (; step_ + 1 < steps.size() && has_begun(steps[step_ + 1], event); ++step_) step_began_ = latest_;
            step = steps[step_].number;
        }
        latest_ = time;
        return {.since_step = time - step_began_,
                .since_run = time,
                .active = static_cast<uint64_t>(std::max<int64_t>(event.time - event.started, 0)),
                .step = step,
                .rank = rank_,
                .peer = event.peer,
                .direction = event.direction,
                .subtype_number = input_.log != nullptr ? input_.log->subtype_number(event.comm)
                                                        : static_cast<int32_t>(raw(event.comm)),
                .posts = event.starts,
                .tag = event.tag,
                .bytes = event.bytes};
    }

private:
    bool has_begun(const mpiuse::Log::Step& step, const MessageEvent& event) const {
        return nanoseconds(input_.definitions().timeline, step.begin) <= event.recorded_begin;
    }

    const Input& input_;
    WorldRank rank_;
    size_t step_ = 0;
    uint64_t step_began_ = 0;
    uint64_t latest_ = 0;
};

}  // namespace

void write_messages(Team& team, const Input& input, Spool<MessageEvent>& events, std::FILE* listing,
                    std::ostream* log) {
    constexpr uint64_t events_per_round = 1 << 14;
    std::optional<mpiuse::Writer> writer;
    if (log != nullptr) writer.emplace([log](std::string_view line) { *log << line; }, input.definitions());
    const std::vector<uint64_t> counts = team.share(std::vector{events.size()});
    for (size_t number = 0; number < counts.size(); ++number) {
        const auto rank = static_cast<WorldRank>(number);
        Rows rows(input, rank);
        for (uint64_t first = 0; first < counts[number]; first += events_per_round) {
            std::vector<MessageEvent> batch;
            team.attempt([&] {
                const uint64_t end = rank == team.rank() ? std::min(first + events_per_round, events.size()) : 0;
                for (uint64_t index = first; index < end; ++index) batch.push_back(events.visit(index));
            });
            batch = team.collect(std::move(batch));
            team.attempt([&] {
                for (const MessageEvent& event : batch) {
                    if (listing != nullptr && !event.starts) list(listing, input, rank, event);
                    if (writer) writer->write(rows.of(event), event.comm);
                }
            });
        }
    }
}

}  // namespace commtrail::replay
