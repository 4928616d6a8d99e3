#include "tools/replay/plan/pairing.hpp"

#include <map>

#include "output/base/error.hpp"
#include "output/matching/epochs.hpp"
#include "output/matching/messages.hpp"
#include "output/model/definition_labels.hpp"
#include "tools/replay/plan/blocks.hpp"
#include "tools/replay/plan/sizes.hpp"

namespace commtrail::replay {
namespace {

constexpr uint64_t steps_per_round = Spool<Step>::page_records * Spool<Step>::pages_held / 2;

// What the members of a collective or epoch tell each other is matched like messages, under tags that no message has.
constexpr Tag arguments_tag{-3};
constexpr Tag totals_tag{-4};
static_assert(raw(totals_tag) > EpochMessage::highest_tag);

struct Side {
    uint64_t index = 0;  ///< Of the step, or of an entry of an epoch's group.
    uint64_t begin = 0;
    uint64_t done = 0;
    /// A message's request, or the total that a collective receives.
    uint64_t detail = 0;
    CallAtSite call{};
    bool may_wait = false;
    bool unfinished = false;
    // Of a collective.
    Action action = Action::nothing;
    Operation operation = Operation::create_handle;
    Rank root = Rank::none;
};

struct PeerOperation {
    LocationId from;
    event::Send send;
    Side side;
};

struct Answer {
    uint64_t index;
    uint64_t partner;
    bool early;
    bool is_epoch;
};

class Pairing : MessageSink<Side> {
public:
    Pairing(ReplayTeam& team, const Input& input, SizeScale scale, Script& script)
        : team_(team),
          input_(input),
          definitions_(input.definitions()),
          scale_(scale),
          script_(script),
          matcher_(definitions_, *this),
          outgoing_(team.size()),
          answers_(team.size()),
          ordinals_(script.collectives.size()) {
        definitions_.locations.for_each([&](LocationId id, const Location& location) {
            if (location.rank == team.rank() && here_ == LocationId::none) here_ = id;
        });
    }

    void run() {
        agree_on_counts();
        for (int64_t horizon = 0; horizon != INT64_MAX;) {
            const uint64_t limit = std::min(next_ + steps_per_round, script_.steps.size());
            team_.attempt([&] {
                horizon = limit == script_.steps.size() ? INT64_MAX : static_cast<int64_t>(step_at(limit).begin.value);
            });
            horizon = team_.combined(ReplayTeam::Combine::least, horizon);
            team_.attempt([&] {
                for (; next_ < limit && step_at(next_).begin.value <= static_cast<uint64_t>(horizon); ++next_) {
                    announce(Step(step_at(next_)));
                }
            });
            const std::vector<PeerOperation> incoming = trade(outgoing_);
            team_.attempt([&] {
                for (const PeerOperation& each : incoming) matcher_.add(each.from, {}, each.send, each.side);
            });
            const std::vector<Answer> answers = trade(answers_);
            team_.attempt([&] { std::for_each(answers.begin(), answers.end(), [&](auto& each) { accept(each); }); });
        }
        team_.attempt([&] {
            matcher_.finish();
            sizes_.check(input_, team_.rank());
        });
        team_.combine(ReplayTeam::Combine::least, script_.collectives);
        leave_out(team_.share(uneven_));
    }

private:
    /// One collective.
    struct Numbered {
        CommId comm;
        uint64_t ordinal;

        friend auto operator<=>(const Numbered&, const Numbered&) = default;
    };

    /// It has failed in the recording, or has moved other data than some member meant. Another MPI might hang in it.
    void leave_out(std::vector<Numbered> collectives) {
        if (collectives.empty()) return;
        std::sort(collectives.begin(), collectives.end());
        team_.attempt([&] {
            for (uint64_t index = 0; index < script_.steps.size(); ++index) {
                const Step& step = step_at(index);
                if (step.action != Action::collective ||
                    !std::binary_search(collectives.begin(), collectives.end(), Numbered{step.comm, step.ordinal}))
                    continue;
                script_.steps.update(index, [](Step& own) { own.action = Action::nothing; });
                script_.remark(Remark::uneven_collective);
            }
        });
    }

    const Step& step_at(uint64_t index) { return script_.steps.visit(index); }

    template <typename Item>
    std::vector<Item> trade(std::vector<std::vector<Item>>& blobs) {
        std::vector<Item> arrived = team_.exchange(blobs);
        for (std::vector<Item>& blob : blobs) blob.clear();
        return arrived;
    }

    void agree_on_counts() {
        const auto leave_to_members = [&](size_t sequence, CommId comm) {
            const bool is_epochd = definitions_.comms.contains(comm) && !definitions_.comms[comm].is_self();
            if (!is_epochd || membership(comm).rank == Rank::none) script_.collectives[sequence] = INT64_MAX;
        };
        definitions_.comms.for_each([&](CommId id, auto&) { leave_to_members(raw(id), id); });
        definitions_.windows.for_each([&](WindowId id, const Window& window) {
            leave_to_members(definitions_.comms.size() + raw(id), window.comm);
        });
        team_.combine(ReplayTeam::Combine::least, script_.collectives);
    }

    // This rank's side.

    void announce(const Step& step) {
        Side side{next_, step.begin.value, step.end.value, 0, script_.calls[step.call]};
        if (step.is_message()) {
            side.done = step.done;
            side.detail = step.request;
            side.unfinished = step.unfinished;
        }
        if (step.action == Action::send) {
            side.may_wait = may_wait(step, scale_);
            tell(step.comm, step.peer, step.tag, step.bytes, side);
        } else if (step.action == Action::receive) {
            expect(step.comm, step.peer, step.tag, step.estimated ? unknown_size(step.bytes) : step.bytes, side);
        } else if (step.action == Action::probe) {
            matcher_.add(here_, {}, event::Probe{step.comm, step.peer, step.tag, step.bytes}, side);
        } else if (step.action == Action::open_access || step.action == Action::open_exposure) {
            for (side.index = step.first_block_run; side.index < step.first_block_run + step.block_runs; ++side.index) {
                const Rank member = script_.block_sizes.visit(side.index).first;
                const Tag tag = post_to_start.tag(step.window);
                if (step.action == Action::open_exposure) tell(step.comm, member, tag, {}, side);
                if (step.action == Action::open_access) expect(step.comm, member, tag, {}, side);
            }
        } else if (const size_t sequence = sequence_of(step, definitions_); sequence != no_sequence) {
            const uint64_t ordinal = ordinals_[sequence]++;
            script_.steps.update(next_, [&](Step& own) { own.ordinal = ordinal; });
            if (sequence == raw(step.comm) && std::cmp_less(ordinal, script_.collectives[sequence])) join(step, side);
        }
    }

    /// If each member agrees with the next, all agree.
    void join(const Step& step, Side side) {
        const Membership own = membership(step.comm);
        if (own.is_inter) return;
        const bool has_block = step.action == Action::collective && !is_irregular(step.operation);
        const Bytes block = has_block ? step.bytes : Bytes{};
        side.action = step.action;
        side.root = step.peer;
        if (step.action == Action::collective) side.operation = step.operation;
        tell(step.comm, Rank{(raw(own.rank) + 1) % own.size}, arguments_tag, block, side);
        expect(step.comm, Rank{(raw(own.rank) + own.size - 1) % own.size}, arguments_tag, block, side);
        if (!step.estimated) return;
        const Bytes sent = script_.block_sizes.visit(step.first_block_run).bytes;
        side.detail = script_.block_sizes.visit(step.first_block_run + 1).bytes.value;
        for (int32_t member = 0; member < own.size; ++member) {
            tell(step.comm, Rank{member}, totals_tag, sent, side);
            expect(step.comm, Rank{member}, totals_tag, {}, side);
        }
    }

    void tell(CommId comm, Rank to, Tag tag, Bytes bytes, const Side& side) {
        const WorldRank process = definitions_.world_rank(comm, team_.rank(), to);
        outgoing_.at(static_cast<size_t>(raw(process)))
            .push_back({here_, {comm, to, tag, SendMode::standard, bytes}, side});
    }
    void expect(CommId comm, Rank from, Tag tag, Bytes bytes, const Side& side) {
        matcher_.add(here_, {}, event::Receive{comm, from, tag, bytes}, side);
    }
    void accept(const Answer& answer) {
        if (answer.is_epoch)
            return script_.block_sizes.update(answer.index, [](event::BlockSizes& run) { run.ranks = 1; });
        if (answer.early) script_.has_early_steps = true;
        script_.steps.update(answer.index, [&](Step& step) {
            step.live = true;
            step.partner = answer.partner;
            step.early = answer.early;
        });
    }

    // Both sides.

    void matched(const Message<Side>& message) override {
        const Side& sender = message.sent.note;
        const Side& receiver = message.received.note;
        if (message.tag == arguments_tag) return compare_arguments(message);
        if (message.tag == totals_tag) return add_totals(message);
        const bool is_epoch = raw(message.tag) < 0;
        answers_[static_cast<size_t>(raw(message.from))].push_back(
            {sender.index, receiver.index, sender.may_wait && sender.done <= receiver.begin, is_epoch});
        accept({receiver.index, sender.index, receiver.done <= sender.begin, is_epoch});
        if (is_epoch) return;
        if (message.lacks_size || message.bytes_sent != message.bytes_received) take_senders_size(message);
        if (probes_.empty()) return;
        const auto [first, last] = probes_.equal_range({message.sent.location, sender.index});
        for (auto probe = first; probe != last; ++probe) {
            // Otherwise another thread may take the message first.
            const Side& side = probe->second;
            if (side.done <= receiver.begin) accept({side.index, sender.index, side.done <= sender.begin, false});
        }
        probes_.erase(first, last);
    }

    void probed(const Moment<Side>& probe, const Moment<Side>& sent) override {
        if (sent.happened()) probes_.emplace(std::pair(sent.location, sent.note.index), probe.note);
    }

    void unmatched(const Message<Side>& message) override {
        if (raw(message.tag) < 0) return;
        const bool is_send = message.sent.happened();
        if (is_send || !message.received.note.unfinished) {
            script_.remark(is_send ? Remark::lone_send : Remark::lone_receive);
            if (sizes_.is_off(envelope(message))) count_size(message, is_send ? Direction::send : Direction::receive);
        }
    }

    void compare_arguments(const Message<Side>& message) {
        const Side& other = message.sent.note;
        const Side& mine = message.received.note;
        const auto signature = [&](WorldRank rank, const Side& side) {
            return CollectiveSignature{side.operation, named_root(definitions_, message.comm, rank, side.root)};
        };
        const bool is_same_call =
            other.action == mine.action && signature(message.from, other).agrees_with(signature(message.to, mine));
        if (is_same_call && message.bytes_sent == message.bytes_received) return;
        if (lacks_calls_) {
            // The ranks have lost different calls, so what follows in this sequence cannot be lined up.
            int64_t& agreed = script_.collectives[raw(message.comm)];
            return script_.steps.update(
                mine.index, [&](Step& step) { agreed = std::min(agreed, static_cast<int64_t>(step.ordinal)); });
        }
        if (is_same_call)
            return script_.steps.update(mine.index, [&](Step& step) { uneven_.push_back({step.comm, step.ordinal}); });
        const auto spell = [&](WorldRank rank, const Side& side, Bytes block) {
            const auto root = raw(side.root);
            return fmt::format("rank {} calls {} with {} bytes{}", raw(rank), call_label(definitions_, side.call),
                               block.value, root < 0 ? "" : fmt::format(" and root {}", root));
        };
        throw Error("the members of {} disagree: {}, but {}", comm_label(definitions_, message.comm),
                    spell(message.from, other, message.bytes_sent), spell(message.to, mine, message.bytes_received));
    }

    void add_totals(const Message<Side>& message) {
        const Membership own = membership(message.comm);
        const uint64_t index = message.received.note.index;
        auto& [arrived, totals] = totals_[index];
        totals.resize(static_cast<size_t>(own.size));
        const Rank from = membership_in(definitions_, message.comm, message.from).rank;
        totals[static_cast<size_t>(raw(from))] = {message.bytes_sent, {message.sent.note.detail}};
        if (++arrived < own.size) return;
        script_.steps.update(index, [&, &all = totals](Step& step) {
            const std::vector<event::BlockSizes> block_sizes =
                estimate_block_sizes(step.operation, own.rank, step.peer, all);
            step.first_block_run = script_.block_sizes.size();
            step.block_runs = static_cast<uint32_t>(block_sizes.size());
            for (const event::BlockSizes& run : block_sizes) script_.block_sizes.append(run);
        });
        script_.remark(Remark::estimated_blocks);
        totals_.erase(index);
    }

    static SizeBalance::Envelope envelope(const Message<Side>& message) {
        return {message.comm, message.from, message.tag};
    }

    void take_senders_size(const Message<Side>& message) {
        script_.steps.update(message.received.note.index, [&](Step& step) { step.bytes = message.bytes_sent; });
        if (message.lacks_size || message.received.note.unfinished) return;
        script_.remark(Remark::resized);
        if (lacks_events(definitions_.gaps)) return;
        count_size(message, Direction::send);
        count_size(message, Direction::receive);
    }

    void count_size(const Message<Side>& message, Direction direction) {
        const bool as_sent = direction == Direction::send;
        const Side& side = as_sent ? message.sent.note : message.received.note;
        sizes_.add(envelope(message), direction, as_sent ? message.bytes_sent : message.bytes_received,
                   {side.call, RequestId{side.detail}});
    }

    Membership membership(CommId comm) const { return membership_in(definitions_, comm, team_.rank()); }

    ReplayTeam& team_;
    const Input& input_;
    const Definitions& definitions_;
    SizeScale scale_;
    Script& script_;
    MessageMatcher<Side> matcher_;
    LocationId here_ = LocationId::none;
    uint64_t next_ = 0;
    std::vector<std::vector<PeerOperation>> outgoing_;
    std::vector<std::vector<Answer>> answers_;
    std::vector<uint64_t> ordinals_;
    std::multimap<std::pair<LocationId, uint64_t>, Side> probes_;  ///< By the send that each saw.
    std::map<uint64_t, std::pair<int32_t, std::vector<Totals>>> totals_;
    SizeBalance sizes_;
    std::vector<Numbered> uneven_;
    bool lacks_calls_ = team_.any(script_.has_rejected_calls) || lacks_events(definitions_.gaps);
};

}  // namespace

void pair_steps(ReplayTeam& team, const Input& input, SizeScale scale, Script& script) {
    Pairing(team, input, scale, script).run();
}

}  // namespace commtrail::replay
