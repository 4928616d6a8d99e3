#include "tools/replay/plan/deadlocks.hpp"

namespace commtrail::replay {
namespace {

/// The program never waited for a request that it tested, so postponing it is not reported.
void postpone(Script& script, uint64_t index, bool was_tested) {
    script.steps.update(index, [](Step& step) {
        step.postponed = true;
        if (step.action == Action::probe) step.live = false;
    });
    script.has_postponed_waits = true;
    if (!was_tested) script.remark(Remark::postponed);
}

/// Goes through a script from one wait to the next. Spool readers cannot be used: the script changes on the way.
class Waits {
public:
    struct Wait {
        Step step;  ///< The one that started the operation.
        uint64_t index = 0;
        Ticks over{};  ///< When the wait ended in the recording.
        bool was_test = false;
    };

    explicit Waits(Script& script) : script_(script), requests_(script.slots) { advance(); }

    /// Null at the end.
    const Wait* current() const { return next_ < waits_.size() ? &waits_[next_] : nullptr; }
    /// The steps before this one have been started.
    uint64_t started() const { return started_; }

    void advance() {
        if (++next_ < waits_.size()) return;
        waits_.clear();
        next_ = 0;
        for (bool call_is_over = false; started_ < script_.steps.size() && (waits_.empty() || !call_is_over);
             ++started_) {
            const Step& step = script_.steps.visit(started_);
            call_is_over = step.last;
            if (!step.live || step.postponed) continue;
            if (step.blocks()) {
                waits_.push_back({step, started_, step.end});
            } else if (step.action != Action::complete) {
                requests_[raw(step.slot)] = {step, started_};
            } else if (const Wait& request = requests_[raw(step.slot)]; request.step.is_message()) {
                waits_.push_back({request.step, request.index, step.end, is_poll(step.function)});
            }
        }
    }

private:
    Script& script_;
    std::vector<Wait> requests_;
    std::vector<Wait> waits_;
    size_t next_ = 0;
    uint64_t started_ = 0;
};

class DryRun {
public:
    DryRun(ReplayTeam& team, const Definitions& definitions, SizeScale scale, Script& script)
        : team_(team), definitions_(definitions), scale_(scale), script_(script), waits_(script) {}

    void run() {
        if (script_.has_early_steps) list_early_waits();
        for (bool moved = true;;) {
            all_ = team_.share(std::vector{status(moved)});
            safe_until_ = range_of(&Status::next_early).first;
            if (safe_until_ == UINT64_MAX) return;
            if (range_of(&Status::moved).second) {
                moved = advance();
                continue;
            }
            // Stuck. With nothing to postpone, the cause is a collective that some members left early: no deadlock.
            const Suspect worst = range_of(&Status::suspect).second;
            if (worst == Suspect::none) return;
            moved = status(false).suspect == worst;
            if (!moved) continue;
            postpone(script_, waits_.current()->index, waits_.current()->was_test);
            pass();
        }
    }

private:
    enum class Suspect : uint8_t { none, any_wait, buffered_send };
    struct Status {
        uint64_t started = 0;
        uint64_t next_early = UINT64_MAX;
        size_t sequence = no_sequence;  ///< Of the collective that the rank is in.
        Suspect suspect = Suspect::none;
        bool moved = false;
    };

    template <typename Field>
    std::pair<Field, Field> range_of(Field Status::*field) const {
        const auto [least, most] =
            std::minmax_element(all_.begin(), all_.end(), [&](auto& a, auto& b) { return a.*field < b.*field; });
        return {(*least).*field, (*most).*field};
    }

    void list_early_waits() {
        for (Waits ahead(script_); ahead.current() != nullptr; ahead.advance()) {
            if (ahead.current()->step.early) early_.append(ahead.current()->over.value);
        }
    }

    Status status(bool moved) {
        Status mine{waits_.started()};
        mine.moved = moved;
        if (early_passed_ < early_.size()) mine.next_early = early_.visit(early_passed_);
        if (const Waits::Wait* wait = waits_.current()) {
            const Step& step = wait->step;
            mine.sequence = sequence_of(step, definitions_);
            const bool was_buffered = step.action == Action::send && step.mode != SendMode::synchronous;
            if (step.early) mine.suspect = was_buffered ? Suspect::buffered_send : Suspect::any_wait;
        }
        return mine;
    }

    bool advance() {
        bool moved = false;
        for (; waits_.current() != nullptr && is_over(*waits_.current(), moved); moved = true) pass();
        return moved;
    }

    void pass() {
        if (waits_.current()->step.early) ++early_passed_;
        waits_.advance();
    }

    /// All members leave a collective in the same round, the first after they have all said that they are in it.
    bool is_over(const Waits::Wait& wait, bool just_arrived) const {
        const Step& step = wait.step;
        if (const size_t sequence = sequence_of(step, definitions_); sequence != no_sequence) {
            const std::vector<WorldRank> members = definitions_.members(step.comm, team_.rank());
            const auto is_in = [&](WorldRank member) { return of(member).sequence == sequence; };
            return !just_arrived && std::all_of(members.begin(), members.end(), is_in);
        }
        if (!step.is_message() && step.action != Action::probe) return true;
        if (wait.over.value < safe_until_ || (step.action == Action::send && !may_wait(step, scale_))) return true;
        return of(definitions_.world_rank(step.comm, team_.rank(), step.peer)).started > step.partner;
    }

    const Status& of(WorldRank rank) const { return all_[static_cast<size_t>(raw(rank))]; }

    ReplayTeam& team_;
    const Definitions& definitions_;
    SizeScale scale_;
    Script& script_;
    Waits waits_;
    Spool<uint64_t> early_;  ///< When each early wait ended.
    uint64_t early_passed_ = 0;
    std::vector<Status> all_;
    uint64_t safe_until_ = 0;  ///< No cycle passes through a wait that ended before this time.
};

}  // namespace

void prevent_deadlocks(ReplayTeam& team, const Definitions& definitions, const Needs& needs, SizeScale scale,
                       Script& script) {
    if (!needs.has_threads) return DryRun(team, definitions, scale, script).run();
    // The dry run follows one thread for each rank. With several, all early sends are postponed if sizes grow.
    for (uint64_t index = 0; scale.factor > 1 && index < script.steps.size(); ++index) {
        const Step& step = script.steps.visit(index);
        if (step.action == Action::send && step.early) postpone(script, index, false);
    }
}

}  // namespace commtrail::replay
