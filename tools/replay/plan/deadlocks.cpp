#include "tools/replay/plan/deadlocks.hpp"

#include <map>

#include "tools/dry_run/dry_run.hpp"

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
        bool was_test = false;
    };

    explicit Waits(Script& script) : script_(script), requests_(script.slots) { advance(); }

    /// Null at the end.
    const Wait* current() const { return next_ < waits_.size() ? &waits_[next_] : nullptr; }
    /// The last step of the call that waits.
    uint64_t position() const { return current() != nullptr ? started_ - 1 : dry_run::last_position; }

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
                waits_.push_back({step, started_});
            } else if (step.action != Action::complete) {
                requests_[raw(step.slot)] = {step, started_};
            } else if (const Wait& request = requests_[raw(step.slot)]; request.step.is_message()) {
                waits_.push_back({request.step, request.index, is_poll(step.function)});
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

/// What a rank tells rank 0 of one wait. One without a step only says where the rank's next wait is.
struct Told {
    static constexpr uint64_t no_step = UINT64_MAX;

    WorldRank rank = WorldRank::none;
    uint64_t position = 0;
    uint64_t index = no_step;
    dry_run::Start partner{};  ///< For a collective, `position` is its ordinal.
    size_t sequence = no_sequence;
    CommId comm = CommId::none;
    dry_run::Suspect suspect = dry_run::Suspect::none;
    bool was_test = false;
};

/// What rank 0 answers. One without a step asks for more waits.
struct Order {
    uint64_t index = Told::no_step;
    bool was_test = false;
};

/// Empty if the wait needs no other rank.
std::optional<Told> describe(const Waits& waits, const Definitions& definitions, WorldRank rank, SizeScale scale) {
    const auto& [step, index, was_test] = *waits.current();
    Told told{rank, waits.position(), index, {}, sequence_of(step, definitions), step.comm, {}, was_test};
    if (told.sequence != no_sequence) {
        if (definitions.comms[step.comm].is_self()) return std::nullopt;
        told.partner.position = step.ordinal;
        return told;
    }
    const bool is_send = step.action == Action::send;
    if (is_send ? !may_wait(step, scale) : step.action != Action::receive && step.action != Action::probe)
        return std::nullopt;
    told.partner = {definitions.world_rank(step.comm, rank, step.peer), step.partner};
    if (step.early) {
        told.suspect = is_send && step.mode != SendMode::synchronous ? dry_run::Suspect::buffered_send
                                                                     : dry_run::Suspect::other_wait;
    }
    return told;
}

/// The dry run of all ranks, on rank 0. It holds at most two portions of each rank's waits.
class Director {
public:
    Director(const Definitions& definitions, size_t ranks, size_t portion)
        : definitions_(definitions), portion_(portion), run_(ranks) {}

    void add(const Told& told) {
        auto& lane = run_.lanes[told.rank];
        lane.known_until = told.position;
        if (told.index == Told::no_step) return;
        const Key key{told.sequence, told.partner.position};
        lane.waits.push_back({told.position,
                              told.partner,
                              told.sequence != no_sequence ? &join(key, told) : nullptr,
                              told.suspect,
                              {{told.index, told.was_test}, key}});
    }

    /// Goes as far as the known waits allow. Returns the orders for each rank.
    std::vector<std::vector<Order>> run() {
        std::vector<std::vector<Order>> orders(run_.lanes.size());
        // With nothing to postpone, the cause is a collective that some members left early, and may leave early again.
        run_.run([&](auto /*cycle*/, const auto& culprit) {
            if (culprit.wait->suspect != dry_run::Suspect::none)
                orders[static_cast<size_t>(raw(culprit.rank))].push_back(culprit.wait->note.postponement);
        });
        for (size_t rank = 0; rank < orders.size(); ++rank) {
            auto& lane = run_.lanes[static_cast<WorldRank>(rank)];
            const auto passed = lane.waits.begin() + static_cast<ptrdiff_t>(std::exchange(lane.passed, 0));
            for (auto wait = lane.waits.begin(); wait != passed; ++wait) {
                if (wait->meeting != nullptr && ++meetings_[wait->note.key].left == wait->meeting->members.size())
                    meetings_.erase(wait->note.key);
            }
            lane.waits.erase(lane.waits.begin(), passed);
            if (lane.waits.size() < portion_ && lane.known_until != dry_run::last_position) orders[rank].emplace_back();
        }
        return orders;
    }

private:
    using Key = std::pair<size_t, uint64_t>;  ///< The sequence and the ordinal of a collective.
    struct Note {
        Order postponement;
        Key key;
    };
    struct Meeting : dry_run::Meeting {
        size_t left = 0;
    };

    /// A member that has not told of the collective yet comes to it after all the waits that it has told of.
    Meeting& join(const Key& key, const Told& told) {
        Meeting& meeting = meetings_[key];
        std::vector<dry_run::Start>& members = meeting.members;
        if (members.empty()) {
            std::vector<WorldRank> ranks = definitions_.members(told.comm, told.rank);
            std::sort(ranks.begin(), ranks.end());
            for (const WorldRank rank : ranks) members.push_back({rank, dry_run::last_position});
        }
        std::partition_point(members.begin(), members.end(), [&](const dry_run::Start& member) {
            return member.rank < told.rank;
        })->position = told.position;
        return meeting;
    }

    const Definitions& definitions_;
    size_t portion_;
    dry_run::DryRun<Note> run_;
    std::map<Key, Meeting> meetings_;
};

void postpone_waits_in_cycles(ReplayTeam& team, const Definitions& definitions, SizeScale scale, Script& script) {
    const size_t portion = std::clamp<size_t>((1 << 18) / team.size(), 64, 4096);
    Director director(definitions, team.leads() ? team.size() : 0, portion);
    Waits waits(script);
    for (bool is_asked = true; team.any(is_asked);) {
        std::vector<Told> mine;
        for (; is_asked && waits.current() != nullptr && mine.size() < portion; waits.advance()) {
            if (const std::optional<Told> told = describe(waits, definitions, team.rank(), scale))
                mine.push_back(*told);
        }
        if (std::exchange(is_asked, false)) mine.push_back({team.rank(), waits.position()});
        for (const Told& told : team.collect(mine)) director.add(told);
        for (const Order& order : team.exchange(director.run())) {
            if (order.index == Told::no_step) {
                is_asked = true;
            } else {
                postpone(script, order.index, order.was_test);
            }
        }
    }
}

}  // namespace

void prevent_deadlocks(ReplayTeam& team, const Definitions& definitions, const Needs& needs, SizeScale scale,
                       Script& script) {
    if (!team.any(script.has_early_steps)) return;
    if (!needs.has_threads) return postpone_waits_in_cycles(team, definitions, scale, script);
    // The dry run follows one thread for each rank. With several, all early sends are postponed if sizes grow.
    for (uint64_t index = 0; scale.factor > 1 && index < script.steps.size(); ++index) {
        const Step& step = script.steps.visit(index);
        if (step.action == Action::send && step.early) postpone(script, index, false);
    }
}

}  // namespace commtrail::replay
