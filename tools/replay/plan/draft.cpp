#include "tools/replay/plan/draft.hpp"

#include <deque>

#include "output/base/error.hpp"
#include "output/matching/epochs.hpp"
#include "output/matching/participants.hpp"
#include "output/model/arguments.hpp"
#include "output/model/definition_labels.hpp"
#include "output/model/unknown_size.hpp"
#include "tools/dry_run/dry_run.hpp"
#include "tools/replay/plan/blocks.hpp"
#include "tools/replay/plan/calls.hpp"

namespace commtrail::replay {
namespace {

class Draft {
public:
    Draft(const Definitions& definitions, WorldRank rank, Script& script)
        : definitions_(definitions), rank_(rank), script_(script) {
        script.collectives.assign(definitions.comms.size() + definitions.windows.size(), 0);
    }

    void add(const Call& call) {
        call_ = &call;
        const RunBounds::Bound bound = bounds_.add(call.kind);
        if (bound == RunBounds::Bound::start && script_.finish == Ticks{}) script_.start = call.end;
        if (bound == RunBounds::Bound::end && script_.finish == Ticks{}) script_.finish = call.begin;
        if (is_one_of(call.kind, FunctionKind::init, FunctionKind::finalize)) return;
        for (const Event::Body& event : call.events) std::visit([this](const auto& body) { on(body); }, event);
        if (steps_.empty() && !call.unfinished) add_what_has_no_event();
        if (!steps_.empty()) end_call();
    }

private:
    struct Pending {
        uint64_t index;
        Slot slot;
    };
    /// What the events since a collective began have told about it.
    struct Gathered {
        uint64_t nonblocking = UINT64_MAX;  ///< Its step, which exists already.
        std::vector<event::BlockSizes> block_sizes;
        CommId created = CommId::none;
    };

    template <typename Other>
    void on(const Other& /*event*/) {}

    void on(const event::Argument& argument) { script_.has_rejected_calls |= argument.kind == ArgumentKind::rejected; }

    void on(const event::Send& send) {
        Step& step = add_step(Action::send);
        address(step, send.comm, send.to, send.tag, send.bytes);
        step.mode = dry_run::send_mode(call_->kind, send.mode);
        if (step.mode == SendMode::ready) script_.has_ready_sends = true;
        step.done = send.request == RequestId::none ? call_->end.value : UINT64_MAX;
        if (send.request != RequestId::none) start(step, key(Action::send, send.request));
    }
    void on(const event::SendComplete& sent) {
        complete(key(Action::send, sent.request), [&](Step& send) {
            if (call_->kind != FunctionKind::request_free) send.done = call_->end.value;
        });
    }
    void on(const event::ReceivePost& post) {
        Step& step = add_step(Action::nothing);
        if (post.comm != CommId::none && raw(post.from) >= 0 && raw(post.tag) >= 0) {
            step.action = Action::receive;
            address(step, post.comm, post.from, post.tag, {});
        }
        step.unfinished = true;
        step.done = UINT64_MAX;
        start(step, key(Action::receive, post.request));
    }
    void on(const event::Receive& receive) {
        const bool has_wildcard = is_unknown(receive.bytes) && (receive.from == Rank::any || receive.tag == Tag::any);
        if (has_wildcard) return on(event::RequestCancelled{receive.request});
        const auto bind = [&](Step& step) {
            step.action = Action::receive;
            address(step, receive.comm, receive.from, receive.tag, size_or_room(receive.bytes));
            step.estimated = is_unknown(receive.bytes);
            step.unfinished = false;
            if (call_->kind != FunctionKind::request_free) step.done = call_->end.value;
        };
        if (receive.request == RequestId::none || !complete(key(Action::receive, receive.request), bind)) {
            bind(add_step(Action::receive));
        }
    }
    void on(const event::RequestCancelled& cancelled) {
        const auto drop = [&](Step& step) {
            step.action = Action::nothing;
            script_.remark(Remark::cancelled);
        };
        complete(key(Action::receive, cancelled.request), drop) || complete(key(Action::send, cancelled.request), drop);
    }
    void on(const event::Probe& probe) {
        if (call_->kind == FunctionKind::matched_probe) return;
        address(add_step(Action::probe), probe.comm, probe.from, probe.tag, probe.bytes);
    }

    void on(const event::CollectiveBegin& begin) {
        gathered() = {};
        if (begin.request == RequestId::none) return;
        script_.has_persistent_collectives |= call_->kind == FunctionKind::persistent_start;
        gathered().nonblocking = script_.steps.size() + steps_.size();
        start(add_step(Action::nothing), key(Action::collective, begin.request));
    }
    void on(const event::BlockSizes& run) {
        if (gathered().nonblocking == UINT64_MAX) return gathered().block_sizes.push_back(run);
        edit(gathered().nonblocking, [&](Step& step) { add_block_sizes(step, run); });
    }
    void on(const event::CommCreate& create) { gathered().created = create.comm; }
    void on(const event::CommDestroy& destroy) {
        membership(destroy.comm);
        add_step(Action::free_comm).comm = destroy.comm;
    }
    void on(const event::CollectiveEnd& end) {
        const Gathered facts = std::exchange(gathered(), {});
        const auto describe = [&](Step& step) {
            if (end.operation == Operation::create_handle) return describe_creation(step, end.comm, facts.created);
            describe_collective(step, end);
        };
        if (end.operation == Operation::destroy_handle) return;
        if (end.request != RequestId::none) {
            complete(key(Action::collective, end.request), describe);
        } else if (!call_->unfinished) {
            Step& step = add_step(Action::nothing);
            for (const event::BlockSizes& run : facts.block_sizes) add_block_sizes(step, run);
            describe(step);
        }
    }

    void on(const event::WindowCreate& create) { on_window(Action::create_window, create.window).bytes = create.bytes; }
    void on(const event::RmaCollectiveEnd& end) {
        if (end.operation == Operation::barrier) on_window(Action::fence, end.window);
        if (end.operation == Operation::destroy_handle) on_window(Action::free_window, end.window);
    }
    void on(const event::RmaTransfer& transfer) {
        if (transfer.target == Rank::any) return;
        Step& step = on_window(Action::transfer, transfer.window, transfer.target);
        step.kind = transfer.kind;
        step.only_reads = transfer.sent == Bytes{};
        step.bytes = std::max(transfer.sent, transfer.received);
        if (transfer.kind == RmaKind::compare_and_swap) step.bytes = transfer.received;
        if (call_->kind == FunctionKind::request_rma) start(step, rma_key(transfer.window, transfer.id));
    }
    void on(const event::RmaComplete& completed) {
        if (!is_flush()) complete(rma_key(completed.window, completed.id), [](Step&) {});
    }
    void on(const event::RmaLock& lock) {
        on_window(Action::lock, lock.window, lock.target).exclusive = lock.exclusive;
    }
    void on(const event::RmaUnlock& unlock) { on_window(Action::unlock, unlock.window, unlock.target); }
    void on(const event::RmaSync& sync) { on_window(Action::flush, sync.window, is_flush() ? sync.target : Rank::any); }
    void on(const event::RmaGroupSync& sync) {
        if (sync.closes) {
            on_window(call_->kind == FunctionKind::win_wait ? Action::close_exposure : Action::close_access,
                      sync.window);
            return;
        }
        Step& step =
            on_window(call_->kind == FunctionKind::win_post ? Action::open_exposure : Action::open_access, sync.window);
        for_each_epoch_peer(definitions_, sync, rank_, [&](Rank rank) {
            check_peer(step.comm, rank);
            // It counts as a member once its own side of the epoch is found.
            add_block_sizes(step, {Direction::send, rank, 0});
        });
    }

    /// Fruitless polls, and what Score-P shows only as a call.
    void add_what_has_no_event() {
        if (call_->polls > 0 || is_poll(call_->kind)) {
            add_step(Action::poll).polls = std::max<uint64_t>(call_->polls, 1);
        } else if (is_flush() && !call_->events.empty()) {
            const auto* completed = std::get_if<event::RmaComplete>(&call_->events.front());
            if (completed != nullptr) on_window(Action::flush, completed->window, Rank::any);
        } else if (call_->kind == FunctionKind::neighbourhood && is_foreign(CommId{0})) {
            script_.remark(Remark::unknown_collective);
        }
    }

    void describe_creation(Step& step, CommId over, CommId created) {
        using enum FunctionKind;
        const bool has_parent = is_one_of(step.function, comm_dup, comm_split, intercomm_merge);
        const bool is_known = has_parent || is_one_of(step.function, comm_create_group, intercomm_create);
        if (!is_known || (!has_parent && created == CommId::none)) return;
        step.action = Action::create_comm;
        step.operation = Operation::create_handle;
        step.comm = has_parent ? over : created;
        step.created = created;
        membership(step.comm);
        if (created != CommId::none) membership(created);
        count_collective(step);
    }

    void describe_collective(Step& step, const event::CollectiveEnd& end) {
        const Membership own = membership(end.comm);
        const bool lacks_blocks = is_irregular(end.operation) && is_foreign(end.comm);
        if ((lacks_blocks && own.is_inter) || (step.function == FunctionKind::neighbourhood && !end.neighbourhood)) {
            return script_.remark(Remark::unknown_collective);
        }
        const bool is_rooted = has_root(end.operation);
        const bool in_root_group = own.is_inter && (end.root == Rank::root_self || end.root == Rank::root_this_group);
        if (is_rooted && !in_root_group) check_peer(end.comm, end.root);
        const Block block = block_of(end, own);
        step.action = Action::collective;
        step.operation = end.operation;
        step.comm = end.comm;
        step.peer = is_rooted ? end.root : Rank::none;
        step.bytes = block.bytes;
        step.in_place = block.in_place && !own.is_inter;
        step.neighbourhood = end.neighbourhood;
        if (lacks_blocks && step.block_runs == 0) {
            step.estimated = true;
            step.in_place = false;
            add_block_sizes(step, {Direction::send, Rank{0}, 0, end.sent});
            add_block_sizes(step, {Direction::receive, Rank{0}, 0, end.received});
        } else if (own.is_inter && (end.operation == Operation::allgather || end.operation == Operation::alltoall)) {
            // The two groups need not use the same block.
            const auto peers = static_cast<uint32_t>(own.peers);
            add_block_sizes(step, {Direction::receive, Rank{0}, peers, {end.received.value / peers}});
        }
        count_collective(step);
    }

    Step& on_window(Action action, WindowId window, Rank target = Rank::any) {
        if (!definitions_.windows.contains(window)) reject("uses a window that the trace does not define");
        Step& step = add_step(call_->unfinished ? Action::nothing : action);
        step.window = window;
        step.comm = definitions_.windows[window].comm;
        step.peer = target;
        membership(step.comm);
        if (target != Rank::any) check_peer(step.comm, target);
        count_collective(step);
        return step;
    }

    Step& add_step(Action action) {
        const WordPair site{raw(call_->region), raw(call_->site)};
        auto known = calls_.find(site);
        if (known == calls_.end()) {
            known = calls_.emplace(site, script_.calls.add(call_->call_site())).first;
        }
        Step& step = steps_.emplace_back();
        step.begin = call_->begin;
        step.end = call_->end;
        step.call = known->second;
        step.thread = call_->thread;
        step.action = action;
        step.function = call_->kind;
        return step;
    }

    void end_call() {
        if (call_->thread != 0) script_.threads.insert(call_->thread);
        steps_.back().last = true;
        for (const Step& step : steps_) script_.steps.append(step);
        steps_.clear();
    }

    void add_block_sizes(Step& step, const event::BlockSizes& run) {
        if (step.block_runs++ == 0) step.first_block_run = script_.block_sizes.size();
        script_.block_sizes.append(run);
    }

    void address(Step& step, CommId comm, Rank peer, Tag tag, Bytes bytes) {
        check_peer(comm, peer);
        if (raw(tag) < 0) reject("has a message with a negative tag");
        step.comm = comm;
        step.peer = peer;
        step.tag = tag;
        step.bytes = bytes;
    }

    void count_collective(const Step& step) {
        if (const size_t sequence = sequence_of(step, definitions_); sequence != no_sequence) {
            ++script_.collectives[sequence];
        }
    }

    // Requests.

    static WordPair key(Action action, RequestId request) { return {raw(action), raw(request)}; }
    static WordPair rma_key(WindowId window, uint64_t id) { return {WordPair::word(window, Action::transfer), id}; }

    void start(Step& step, const WordPair& request) {
        // A slot is not taken again while another thread may still be waiting on it.
        if (!spare_.empty() && spare_.front().second <= call_->begin) {
            step.slot = spare_.front().first;
            spare_.pop_front();
        } else {
            step.slot = Slot{script_.slots++};
        }
        step.request = request.second;
        pending_.insert_or_assign(request, Pending{script_.steps.size() + steps_.size() - 1, step.slot});
    }

    /// Calls `tell` on the step that started the request. False if the trace lacks that step.
    template <typename Tell>
    bool complete(const WordPair& request, Tell&& tell) {
        const auto found = pending_.find(request);
        if (found == pending_.end()) return false;
        const Pending started = found->second;
        pending_.erase(found);
        edit(started.index, tell);
        // A player gathers the requests that a call completes before it makes the call, so none can start in it.
        if (started.index >= script_.steps.size()) end_call();
        Step& step = add_step(Action::complete);
        step.slot = started.slot;
        step.postponed = call_->kind == FunctionKind::request_free;
        spare_.emplace_back(started.slot, std::max(call_->end, call_->begin + Ticks{1}));
        return true;
    }

    template <typename Edit>
    void edit(uint64_t index, Edit&& change) {
        if (index < script_.steps.size()) return script_.steps.update(index, change);
        change(steps_[index - script_.steps.size()]);
    }

    // What the definitions say.

    const Membership& membership(CommId comm) {
        if (!definitions_.comms.contains(comm)) reject("uses a communicator that the trace does not define");
        Membership& known = memberships_.grow_to(comm);
        if (known.size == 0) known = membership_in(definitions_, comm, rank_);
        if (known.rank == Rank::none || known.peers == 0) {
            reject(fmt::format("uses {}, of which it is no member", comm_label(definitions_, comm)));
        }
        return known;
    }
    void check_peer(CommId comm, Rank peer) {
        if (raw(peer) < membership(comm).peers && raw(peer) >= 0) return;
        reject(fmt::format("names rank {}, which {} does not have", raw(peer), comm_label(definitions_, comm)));
    }
    bool is_foreign(CommId comm) const {
        return definitions_.comms.contains(comm) && definitions_.comms[comm].uuid.is_nil();
    }
    bool is_flush() const {
        return call_->kind == FunctionKind::win_flush || call_->kind == FunctionKind::win_flush_local;
    }
    Gathered& gathered() {
        if (call_->thread >= gathered_.size()) gathered_.resize(call_->thread + 1U);
        return gathered_[call_->thread];
    }
    [[noreturn]] void reject(std::string_view fault) const {
        throw Error("the trace is damaged: at {}, rank {} {}",
                    seconds_label(static_cast<double>(call_->begin.value) * 1e-9), raw(rank_), fault);
    }

    const Definitions& definitions_;
    WorldRank rank_;
    Script& script_;
    RunBounds bounds_;
    Table<CommId, Membership> memberships_;
    WordPairMap<CallId> calls_;
    WordPairMap<Pending> pending_;
    std::deque<std::pair<Slot, Ticks>> spare_;
    std::vector<Gathered> gathered_;

    const Call* call_ = nullptr;
    std::vector<Step> steps_;  ///< Those of `call_`.
};

}  // namespace

void draft_script(Trace& trace, WorldRank rank, Script& script) {
    Draft draft(trace.definitions(), rank, script);
    Calls calls(trace, rank);
    while (const Call* call = calls.next()) draft.add(*call);
}

}  // namespace commtrail::replay
