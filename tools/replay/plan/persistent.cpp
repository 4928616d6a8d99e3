#include "tools/replay/plan/persistent.hpp"

#include <map>
#include <set>

#include "output/matching/participants.hpp"
#include "tools/replay/plan/blocks.hpp"

namespace commtrail::replay {
namespace {

/// What all members know of a persistent collective. Those that agree in it can stand in for each other.
struct Series {
    CommId comm = CommId::none;
    Rank root = Rank::none;
    Operation operation = Operation::barrier;
    bool neighbourhood = false;
    Bytes block{};

    friend auto operator<=>(const Series&, const Series&) = default;
};

std::optional<Series> series_of(const Step& step, const Definitions& definitions) {
    if (step.action != Action::collective || step.function != FunctionKind::persistent_start) return std::nullopt;
    const bool is_inter = definitions.comms[step.comm].is_inter();
    return Series{step.comm, is_inter ? Rank::none : step.peer, step.operation, step.neighbourhood,
                  is_inter || is_irregular(step.operation) ? Bytes{} : step.bytes};
}

/// Collective. The series on those communicators whose members do not all have the same order.
std::set<Series> series_out_of_order(ReplayTeam& team, const Definitions& definitions, Script& script) {
    std::set<Series> own;
    std::vector<uint64_t> orders(definitions.comms.size());
    team.attempt([&] {
        for (uint64_t index = 0; index < script.steps.size(); ++index) {
            const Step& step = script.steps.visit(index);
            if (sequence_of(step, definitions) >= orders.size()) continue;
            const std::optional<Series> series = series_of(step, definitions);
            if (series) own.insert(*series);
            const WordPair what =
                series ? WordPair{WordPair::word(series->root, raw(series->operation) + 1), series->block.value}
                       : WordPair{};
            uint64_t& order = orders[raw(step.comm)];
            order = WordPair::Hash()({order, WordPair::Hash()(what)});
        }
    });
    std::vector<int64_t> least(orders.size(), INT64_MAX);
    std::vector<int64_t> most(orders.size(), INT64_MIN);
    definitions.comms.for_each([&](CommId id, const Communicator& comm) {
        if (!comm.is_self() && membership_in(definitions, id, team.rank()).rank != Rank::none)
            least[raw(id)] = most[raw(id)] = static_cast<int64_t>(orders[raw(id)]);
    });
    team.combine(ReplayTeam::Combine::least, least);
    team.combine(ReplayTeam::Combine::most, most);
    std::erase_if(own, [&](const Series& series) { return least[raw(series.comm)] >= most[raw(series.comm)]; });
    const std::vector<Series> all = team.share(std::vector(own.begin(), own.end()));
    return {all.begin(), all.end()};
}

}  // namespace

void separate_persistent_collectives(ReplayTeam& team, Input& input, Script& script) {
    if (!team.any(script.has_persistent_collectives)) return;
    const Definitions& recorded = input.trace->definitions();
    const std::set<Series> moved = series_out_of_order(team, recorded, script);
    if (moved.empty()) return;

    input.with_copies = std::make_unique<Definitions>(recorded);
    Definitions& definitions = *input.with_copies;
    std::map<Series, CommId> copies;
    for (const Series& series : moved) {
        const CommId copy = copies[series] = definitions.comms.add(recorded.comms[series.comm]);
        if (recorded.topologies.contains(series.comm))
            definitions.topologies[copy] = recorded.topologies.at(series.comm);
    }
    // The sequences of the windows follow those of the communicators.
    script.collectives.insert(script.collectives.begin() + static_cast<ptrdiff_t>(recorded.comms.size()), copies.size(),
                              0);
    team.attempt([&] {
        for (uint64_t index = 0; index < script.steps.size(); ++index) {
            const std::optional<Series> series = series_of(script.steps.visit(index), recorded);
            const auto copy = series ? copies.find(*series) : copies.end();
            if (copy == copies.end()) continue;
            --script.collectives[raw(copy->first.comm)];
            ++script.collectives[raw(copy->second)];
            script.steps.update(index, [&](Step& step) { step.comm = copy->second; });
        }
    });
}

}  // namespace commtrail::replay
