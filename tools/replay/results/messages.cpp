#include "tools/replay/results/messages.hpp"

#include <map>

#include "output/base/labels.hpp"
#include "output/mpiuse/writer.hpp"
#include "tools/print/labeller.hpp"

namespace commtrail::replay {
namespace {

class Lines {
public:
    Lines(const Input& input, Output& out)
        : input_(input), out_(out), labels_(input.definitions(), listing::Style::text) {}

    void write(WorldRank rank, const MessageEvent& event) {
        const auto label = [](auto nanoseconds) { return seconds_label(static_cast<double>(nanoseconds) * 1e-9); };
        const bool was_timed = input_.has_times() && event.recorded_done != UINT64_MAX;
        std::string& call = calls_[{event.call.region, event.call.site}];
        if (call.empty()) call = call_label(input_.definitions(), event.call);
        out_ << Decimal{static_cast<uint64_t>(std::max<int64_t>(event.started, 0)), 9} << " rank " << raw(rank)
             << (event.direction == Direction::send ? " sent to rank " : " received from rank ") << raw(event.peer)
             << ": " << event.bytes.value << " bytes, tag " << labels_.tag(event.tag) << ", ";
        out_ << labels_.comm(event.comm) << ", recorded "
             << (was_timed ? label(event.recorded_done - event.recorded_begin.value) : "-") << ", replayed "
             << label(event.time - event.started) << ", " << call << '\n';
    }

private:
    const Input& input_;
    Output& out_;
    listing::Labeller labels_;
    std::map<std::pair<RegionId, SiteId>, std::string> calls_;
};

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

void write_messages(ReplayTeam& team, const Input& input, Spool<MessageEvent>& events, Output* list, Output* log) {
    constexpr uint64_t events_per_round = 1 << 14;
    std::optional<mpiuse::Writer> writer;
    std::optional<Lines> lines;
    team.attempt([&] {
        if (log != nullptr) writer.emplace(*log, input.definitions());
        if (list != nullptr) lines.emplace(input, *list);
    });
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
            batch = team.collect(batch);
            team.attempt([&] {
                for (const MessageEvent& event : batch) {
                    if (lines && !event.starts) lines->write(rank, event);
                    if (writer) writer->write(rows.of(event), event.comm);
                }
            });
        }
    }
}

}  // namespace commtrail::replay
