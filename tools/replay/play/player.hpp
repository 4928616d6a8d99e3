// Performs the steps of one thread.
#pragma once

#include <deque>

#include "tools/replay/play/collectives.hpp"
#include "tools/replay/play/message_meter.hpp"
#include "tools/replay/play/mpi.hpp"
#include "tools/replay/play/pacer.hpp"

namespace commtrail::replay {

/// A call is prepared before its time comes and is counted after it returns, so that only MPI runs between the two
/// readings of the clock.
class Player {
public:
    Player(Stage& stage, uint16_t thread, Progress& progress, Ticks origin, Measurements& measured)
        : stage_(stage),
          options_(stage.options),
          thread_(thread),
          progress_(progress),
          measured_(measured),
          meter_(stage, measured),
          pacer_(stage.clock, options_.compute_scale, origin),
          block_sizes_(stage.script.block_sizes),
          collectives_(block_sizes_, stage.comms, options_.size_scale) {
        measured.calls.resize(stage.script.calls.size());
        if (thread != 0) return;
        // As with the buffers, their page faults are to be no part of the replay's time.
        awaited_.resize(stage.script.slots);
        handles_.resize(stage.script.slots);
        awaited_.clear();
    }

    void play() {
        Spool<Step>::Reader steps(stage_.script.steps);
        for (uint64_t index = 0, count = stage_.script.steps.size(); index < count; ++index) {
            const Step& step = steps[index];
            const uint64_t turn = step.in_turn ? turns_seen_++ : 0;
            if (step.thread != thread_) continue;
            if (step.live) prepare(step, index, turn);
            if (step.last && in_call_) perform_call(step, index);
        }
        progress_.next_end.store(UINT64_MAX, std::memory_order_release);
    }

    /// Completes what the recording left active, once no thread starts anything more.
    void finish_requests() {
        for (std::atomic<Request*>& slot : stage_.slots) {
            if (Request* request = slot.exchange(nullptr)) background_.push_back(request);
        }
        for (Request* request : background_) {
            progress_.inside.store(request->index + 1, std::memory_order_relaxed);
            awaited_.assign(1, request);
            wait(FunctionKind::wait);
            finish(request, stage_.clock.now());
        }
        progress_.inside.store(0, std::memory_order_relaxed);
    }

    void finish_at(Ticks end) { measured_.finished = pacer_.enter(end); }

private:
    struct Due {
        Request* request;
        uint64_t turn;
    };

    void prepare(const Step& step, uint64_t index, uint64_t turn) {
        if (step.action == Action::poll) return poll(step);
        if (!std::exchange(in_call_, true) && stage_.progress.size() > 1) {
            progress_.next_end.store(step.end.value, std::memory_order_release);
            was_held_ = wait_for_earlier_calls(stage_.progress, progress_, step.begin);
        }
        if (step.action == Action::complete) {
            std::atomic<Request*>& slot = stage_.slots[raw(step.slot)];
            yield_until([&] { return slot.load(std::memory_order_acquire) != nullptr; });
            Request* request = slot.load(std::memory_order_relaxed);
            slot.store(nullptr, std::memory_order_relaxed);
            return step.postponed || request->step.postponed ? background_.push_back(request)
                                                             : awaited_.push_back(request);
        }
        Request* request = step.action == Action::collective
                               ? collectives_.prepare(step, stage_.pool)
                               : stage_.pool.take(step.is_message() ? options_.size_scale(step.bytes) : Bytes{});
        request->step = step;
        request->index = index;
        if (options_.checks_data && step.is_message()) meter_.fill(*request);
        due_.push_back({request, turn});
    }

    /// Polls are part of the time between calls, and let MPI make progress in it as they did.
    void poll(const Step& step) {
        if (pacer_.is_flat_out()) return;
        progress_.next_end.store(step.end.value, std::memory_order_release);
        const int64_t first = pacer_.due(step.begin);
        const int64_t last = pacer_.due(step.end);
        const int64_t interval = (last - first) / static_cast<int64_t>(std::min<uint64_t>(step.polls, INT64_MAX));
        int64_t next = first;
        for (uint64_t polls = 0; polls < step.polls; ++polls, next += interval) {
            if (pacer_.wait_until(next) >= last) return;
            make_progress();
        }
    }

    void perform_call(const Step& call, uint64_t index) {
        const int64_t began = pacer_.enter(call.begin);
        progress_.inside.store(index + 1, std::memory_order_relaxed);
        if (is_exchange()) {
            stage_.transport.exchange(*due_[0].request, *due_[1].request);
            for (const Due& each : due_) meter_.note_start(*each.request, began), done_.push_back(each.request);
        } else {
            for (const Due& each : due_) perform(*each.request, each.turn, began);
        }
        if (!awaited_.empty()) wait(call.function);
        if (std::exchange(was_held_, false)) pacer_.forgive();
        const int64_t ended = pacer_.leave(call.end);
        progress_.inside.store(0, std::memory_order_relaxed);

        CallTimes& times = measured_.calls[raw(call.call)];
        ++times.calls;
        times.recorded += (call.end - call.begin).value;
        times.replayed += static_cast<uint64_t>(std::max<int64_t>(ended - began, 0));
        for (Request* request : awaited_) finish(request, ended);
        for (Request* request : done_) finish(request, ended);
        due_.clear();
        awaited_.clear();
        done_.clear();
        in_call_ = false;
        if (!background_.empty()) [[unlikely]]
            tend_background();
    }

    static bool simply_blocks(const Step& step) { return step.blocks() && !step.postponed && !step.in_turn; }

    bool is_exchange() const {
        if (due_.size() != 2) return false;
        const Step& first = due_[0].request->step;
        const Step& second = due_[1].request->step;
        return first.action == Action::send && second.action == Action::receive && first.comm == second.comm &&
               simply_blocks(first) && simply_blocks(second);
    }

    void perform(Request& request, uint64_t turn, int64_t began) {
        const Step& step = request.step;
        switch (step.action) {
            case Action::send:
            case Action::receive:
                meter_.note_start(request, began);
                if (!simply_blocks(step) || due_.size() > 1) return start_message(request, turn);
                stage_.transport.perform(request);
                break;
            case Action::probe: stage_.transport.probe(step); break;
            case Action::collective:
                ++measured_.collectives;
                collectives_.perform(request);
                break;
            case Action::create_comm: stage_.comms.create(request); break;
            case Action::free_comm: stage_.comms.free(step.comm); break;
            default:
                measured_.transfers += step.action == Action::transfer ? 1 : 0;
                stage_.windows.perform(request, block_sizes_);
        }
        step.blocks() ? done_.push_back(&request) : keep(request);
    }

    void start_message(Request& request, uint64_t turn) {
        const Step& step = request.step;
        if (step.in_turn) yield_until([&] { return stage_.turns_taken == turn; });
        stage_.transport.start(request);
        if (step.in_turn) ++stage_.turns_taken;
        if (!step.blocks()) return keep(request);
        step.postponed ? background_.push_back(&request) : awaited_.push_back(&request);
    }

    void keep(Request& request) { stage_.slots[raw(request.step.slot)].store(&request, std::memory_order_release); }

    /// A test costs more than a wait for a request that is complete, so the call is of the recorded kind.
    void wait(FunctionKind recorded) {
        stage_.transport.await(awaited_);
        handles_.clear();
        for (Request* request : awaited_) {
            if (request->handle != MPI_REQUEST_NULL)
                handles_.push_back(std::exchange(request->handle, MPI_REQUEST_NULL));
        }
        if (handles_.empty()) return;
        const auto count = static_cast<int>(handles_.size());
        const bool is_single =
            count == 1 && !is_one_of(recorded, FunctionKind::wait_all, FunctionKind::wait_some, FunctionKind::test_all);
        // Not the constant, which GCC takes for an array of no elements.
        MPI_Status* volatile no_statuses = MPI_STATUSES_IGNORE;
        if (!is_poll(recorded)) {
            return check(is_single ? MPI_Wait(handles_.data(), MPI_STATUS_IGNORE)
                                   : MPI_Waitall(count, handles_.data(), no_statuses));
        }
        for (int is_done = 0; is_done == 0;) {
            check(is_single ? MPI_Test(handles_.data(), &is_done, MPI_STATUS_IGNORE)
                            : MPI_Testall(count, handles_.data(), &is_done, no_statuses));
        }
    }

    /// Tests two background requests after each call. So they do not pile up, and the cost for a call stays small.
    void tend_background() {
        for (int looks = 0; looks < 2 && !background_.empty(); ++looks) {
            Request* request = background_.front();
            background_.pop_front();
            int is_done = stage_.transport.has_delivered(*request) ? 1 : 0;
            if (request->handle != MPI_REQUEST_NULL) check(MPI_Test(&request->handle, &is_done, MPI_STATUS_IGNORE));
            is_done != 0 ? finish(request, stage_.clock.now()) : background_.push_back(request);
        }
    }

    void finish(Request* request, int64_t time) {
        if (request->step.is_message()) meter_.note_end(*request, time);
        stage_.pool.give_back(request);
    }

    Stage& stage_;
    const PlayOptions& options_;
    uint16_t thread_;
    Progress& progress_;
    Measurements& measured_;
    MessageMeter meter_;
    Pacer pacer_;
    Spool<event::BlockSizes>::Reader block_sizes_;
    Collectives collectives_;
    uint64_t turns_seen_ = 0;

    // The current call.
    bool in_call_ = false;
    bool was_held_ = false;
    std::vector<Due> due_;
    std::vector<Request*> awaited_;
    std::vector<Request*> done_;
    std::vector<MPI_Request> handles_;

    std::deque<Request*> background_;  ///< Started, and awaited by no call.
};

}  // namespace commtrail::replay
