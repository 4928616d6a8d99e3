#include "tools/replay/plan/survey.hpp"

#include <climits>

#include "output/base/error.hpp"
#include "output/base/labels.hpp"
#include "tools/replay/plan/blocks.hpp"
#include "tools/replay/plan/epochs.hpp"
#include "tools/replay/plan/turns.hpp"

namespace commtrail::replay {
namespace {

CommId find_world(const Definitions& definitions) {
    const Group everyone = Group::world(static_cast<int32_t>(definitions.processes.size()));
    CommId world = CommId::none;
    definitions.comms.for_each([&](CommId id, const Communicator& comm) {
        const bool is_from_init = function_kind(definitions, comm.creator) == FunctionKind::init;
        if (world != CommId::none || comm.is_self() || comm.is_inter() || comm.parent != CommId::none) return;
        if (!is_from_init && definitions.name(comm.name) != "MPI_COMM_WORLD") return;
        if (definitions.groups[comm.group].members() == everyone.members()) world = id;
    });
    return world;
}

class Survey {
public:
    Survey(const Definitions& definitions, WorldRank rank, const Limits& limits, Script& script, Needs& needs)
        : definitions_(definitions),
          rank_(rank),
          limits_(limits),
          script_(script),
          needs_(needs),
          epochs_(definitions, script),
          turns_(script),
          exists_(definitions.comms.size()),
          requests_(script.slots) {}

    void run() {
        uint64_t idle_from = 0;
        bool ends_alone = false;
        Ticks latest = script_.start;
        for (uint64_t index = 0; index < script_.steps.size(); ++index) {
            const Step step = script_.steps.visit(index);
            const bool live = admit(step);
            if (live != step.live) script_.steps.update(index, [&](Step& own) { own.live = live; });
            if (!step.blocks() && step.action != Action::complete) requests_[raw(step.slot)] = {live, {}};
            if (!live && step.action == Action::receive && !step.unfinished) ends_alone = true;
            if (!live && sequence_of(step, definitions_) != no_sequence) ends_alone = true;
            if (!live || step.action == Action::poll) continue;
            ends_alone = false;
            provide_for(step, index);
            idle_from = index + 1;
            latest = std::max(latest, step.end);
        }
        // The rank went on after the recording of its partners had ended.
        if (ends_alone) script_.finish = {};
        if (script_.finish == Ticks{}) {
            // A run that hangs may poll for as long as it is left to.
            for (; idle_from < script_.steps.size(); ++idle_from) {
                script_.steps.visit(idle_from);
                script_.steps.update(idle_from, [](Step& step) { step.live = false; });
            }
        }
        for (Step step : epochs_.closing_steps()) {
            step.begin = step.end = latest += Ticks{1};
            step.thread = 0;
            step.live = step.last = true;
            script_.steps.append(step);
        }
        script_.finish = std::max(script_.finish, latest);
        // MPI_Comm_idup cannot be given a topology without waiting for it.
        for (const CommId comm : made_in_background_) needs_.made_early[raw(comm)] |= needs_.has_topology[raw(comm)];
    }

private:
    struct Request {
        bool live = false;
        std::optional<Bytes> bytes;
    };

    bool admit(const Step& step) {
        if (step.action == Action::nothing) return false;
        if (step.is_message() || step.action == Action::probe) return step.live;
        if (step.action == Action::complete) return requests_[raw(step.slot)].live;
        const size_t sequence = sequence_of(step, definitions_);
        if (sequence != no_sequence && std::cmp_greater_equal(step.ordinal, script_.collectives[sequence])) {
            script_.remark(Remark::lone_collective);
            return false;
        }
        if (!step.is_on_window() || epochs_.admit(step)) return true;
        // MPI_Win_sync is allowed outside an epoch, where it has nothing to do.
        if (step.action != Action::flush) script_.remark(Remark::lone_rma);
        return false;
    }

    void provide_for(const Step& step, uint64_t index) {
        switch (step.action) {
            case Action::send:
            case Action::receive: return provide_for_message(step, index);
            case Action::complete: return release(requests_[raw(step.slot)].bytes);
            case Action::collective: return provide_for_collective(step);
            case Action::create_comm:
                if (step.comm != step.created) use(step.comm);
                if (step.created == CommId::none) return;
                exists_[raw(step.created)] = true;
                if (!step.blocks()) made_in_background_.push_back(step.created);
                return;
            case Action::free_comm: exists_[raw(step.comm)] = false; return;
            case Action::create_window: return use(step.comm);
            case Action::transfer: {
                const Bytes bytes = limits_.scale(step.bytes);
                if (bytes > Bytes{INT_MAX}) too_large(step, "2 GiB");
                int64_t& largest = needs_.window_bytes[raw(step.window)];
                largest = std::max(largest, static_cast<int64_t>(bytes.value));
                return;
            }
            default: return;
        }
    }

    void provide_for_message(const Step& step, uint64_t index) {
        const Bytes bytes = limits_.scale(step.bytes);
        use(step.comm);
        hold(step, bytes);
        if (step.tag > limits_.largest_tag) {
            throw Error("{} has tag {}, but this MPI allows at most {}", label(step), raw(step.tag),
                        raw(limits_.largest_tag));
        }
        if (step.action == Action::send && step.mode == SendMode::buffered) {
            // Room for all messages, up to a limit. A full buffer only makes the sender wait.
            constexpr Bytes overhead{1024}, plenty{256 << 20};
            const Bytes room = std::min(needs_.buffered + bytes + overhead, std::max(plenty, (bytes + overhead) * 4));
            if (bytes + overhead > Bytes{INT_MAX}) too_large(step, "2 GiB");
            needs_.buffered = std::min(std::max(needs_.buffered, room), Bytes{INT_MAX});
        }
        Bytes& largest =
            needs_.mailboxes[{mailbox_window(step.comm), definitions_.world_rank(step.comm, rank_, step.peer)}];
        largest = std::max(largest, bytes);
        if (script_.threads.size() > 1) turns_.add(step, index);
    }

    void provide_for_collective(const Step& step) {
        use(step.comm);
        const Membership membership = membership_in(definitions_, step.comm, rank_);
        const bool is_first_on_topology = step.neighbourhood && !needs_.neighbours.contains(step.comm);
        if (is_first_on_topology) {
            needs_.has_topology[raw(step.comm)] = 1;
            needs_.neighbours[step.comm] = {};
        }
        const int32_t ranks = step.operation == Operation::reduce_scatter ? membership.size : membership.peers;
        const SizeScale scale = scale_for(step.operation, membership, limits_.scale);
        std::array<double, 2> totals{};
        for (uint64_t index = step.first_block_run; index < step.first_block_run + step.block_runs; ++index) {
            const event::BlockSizes run = script_.block_sizes.visit(index);
            if (raw(run.first) < 0 || int64_t{raw(run.first)} + run.ranks > ranks) {
                throw Error("the trace is damaged: {} has a block for a rank that is no member", label(step));
            }
            totals[raw(run.direction)] += static_cast<double>(scale(run.bytes).value) * run.ranks;
            for (int32_t next = 0; is_first_on_topology && std::cmp_less(next, run.ranks); ++next) {
                Neighbours& own = needs_.neighbours[step.comm];
                (run.direction == Direction::send ? own.destinations : own.sources).push_back(raw(run.first) + next);
            }
        }
        if (std::max(totals[0], totals[1]) > INT_MAX) too_large(step, "2 GiB in blocks that differ by rank");
        const Bytes block = scale(step.bytes);
        if (block > Bytes{INT_MAX}) too_large(step, "2 GiB in one block");
        const auto [sent, received] = blocks_held(step.operation, step.peer, membership);
        hold(step, collective_buffer(std::max(block * sent, Bytes{static_cast<uint64_t>(totals[0])}),
                                     std::max(block * received, Bytes{static_cast<uint64_t>(totals[1])})));
    }

    void use(CommId comm) {
        if (exists_[raw(comm)] || comm == needs_.world || definitions_.comms[comm].is_self()) return;
        needs_.made_early[raw(comm)] = 1;
    }

    void hold(const Step& step, Bytes bytes) {
        if (bytes > limits_.memory || held_ + bytes > limits_.memory) {
            throw Error("{} needs {} of buffers, and the machine has {}; lower --size-scale", label(step),
                        bytes_label(held_ + bytes), bytes_label(limits_.memory));
        }
        Buffers& buffers = needs_.buffers[buffer_class(bytes)];
        uint64_t& active = active_[buffer_class(bytes)];
        const uint64_t in_this_call = step.blocks() && !step.last ? 2 : 1;
        buffers = {std::max(buffers.count, active + in_this_call), std::max(buffers.largest, bytes)};
        if (step.blocks()) return;
        ++active;
        held_ += bytes;
        requests_[raw(step.slot)].bytes = bytes;
    }

    void release(std::optional<Bytes> bytes) {
        if (!bytes) return;
        held_ = held_ - *bytes;
        --active_[buffer_class(*bytes)];
    }

    [[noreturn]] void too_large(const Step& step, std::string_view limit) const {
        throw Error("{} moves more than {}, which cannot be replayed; lower --size-scale", label(step), limit);
    }
    std::string label(const Step& step) const {
        return fmt::format("{} on rank {}", call_label(definitions_, script_.calls[step.call]), raw(rank_));
    }

    const Definitions& definitions_;
    WorldRank rank_;
    const Limits& limits_;
    Script& script_;
    Needs& needs_;
    Epochs epochs_;
    Turns turns_;
    std::vector<bool> exists_;
    std::vector<CommId> made_in_background_;
    std::vector<Request> requests_;
    Bytes held_{};
    std::array<uint64_t, 65> active_{};  ///< By buffer class.
};

}  // namespace

Needs survey(ReplayTeam& team, const Input& input, const Limits& limits, Script& script) {
    const Definitions& definitions = input.definitions();
    Needs needs;
    needs.world = find_world(definitions);
    needs.made_early.resize(definitions.comms.size());
    needs.has_topology.resize(definitions.comms.size());
    needs.window_bytes.resize(definitions.windows.size());
    team.attempt([&] { Survey(definitions, team.rank(), limits, script, needs).run(); });
    for (std::vector<int64_t>* values : {&needs.made_early, &needs.has_topology, &needs.window_bytes}) {
        team.combine(ReplayTeam::Combine::most, *values);
    }
    if (team.leads() && input.log == nullptr) {
        const auto recorded = std::span(needs.made_early).first(input.trace->definitions().comms.size());
        script.remarks[raw(Remark::comm_made_early)] = std::count(recorded.begin(), recorded.end(), 1);
    }
    needs.has_threads = team.any(script.threads.size() > 1);
    return needs;
}

}  // namespace commtrail::replay
