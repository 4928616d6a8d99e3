#include "tools/status/window_partners.hpp"

#include <algorithm>

namespace commtrail {

WindowPartners::WindowPartners(const JournalTrace& trace, const Tails& tails) {
    using Kind = journal::OpenHandle::Kind;
    const Definitions& definitions = trace.definitions();
    tails.histories.for_each([&](WorldRank rank, const History& history) {
        for (const auto& [target, lock] : history.locks)
            locks_[target.first][target.second].push_back({rank, lock.exclusive});
        const journal::PlacedJournal* process = trace.process(rank);
        if (process == nullptr) return;
        // An entry names its peer by its rank in the job, and the ranks of a spawned job do not start at 0.
        const int64_t first_of_job = int64_t{raw(rank)} - raw(process->journal.identity().rank);
        for (const journal::OpenHandle& entry : process->journal.open_handles) {
            const WindowId window{object_of(entry, *process).id};
            if (entry.kind == Kind::window) members_.emplace(window, rank);
            if ((entry.kind != Kind::access && entry.kind != Kind::exposure) || raw(entry.peer) < 0) continue;
            const auto peer = static_cast<WorldRank>(first_of_job + raw(entry.peer));
            if (!definitions.processes.contains(peer)) continue;
            if (entry.kind == Kind::exposure) {
                by_origin_[{window, peer}][rank].posted = entry.collectives;
            } else {
                Epochs& epochs = by_origin_[{window, rank}][peer];
                epochs.started = entry.collectives;
                epochs.completed = entry.collectives - (entry.active ? 1 : 0);
            }
        }
    });
    for (const auto& [origin, targets] : by_origin_) {
        for (const auto& [target, epochs] : targets) by_target_[{origin.first, target}][origin.second] = epochs;
    }
}

std::vector<WorldRank> WindowPartners::holders(const Need& need) const {
    std::vector<WorldRank> ranks;
    const auto window = locks_.find(WindowId{need.object.id});
    if (window == locks_.end()) return ranks;
    const auto add = [&](const std::vector<Holder>& holders) {
        for (const Holder& holder : holders) {
            if (holder.exclusive || need.exclusive) ranks.push_back(holder.rank);
        }
    };
    const auto& targets = window->second;
    if (need.peer == Rank::any) {
        for (const auto& [target, holders] : targets) add(holders);
    } else {
        for (const Rank target : {need.peer, Rank::any}) {
            if (targets.contains(target)) add(targets.at(target));
        }
    }
    std::sort(ranks.begin(), ranks.end());
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    return ranks;
}

std::vector<WorldRank> WindowPartners::select(const Pairs& pairs, WindowId window, WorldRank rank,
                                              bool (*holds)(const Epochs&)) const {
    std::vector<WorldRank> ranks;
    const auto partners = pairs.find({window, rank});
    if (partners == pairs.end()) return ranks;
    for (const auto& [partner, epochs] : partners->second) {
        if (holds(epochs) && members_.contains({window, partner})) ranks.push_back(partner);
    }
    return ranks;
}

std::vector<WorldRank> WindowPartners::unposted(WindowId window, WorldRank origin) const {
    return select(by_origin_, window, origin, [](const Epochs& epochs) { return epochs.posted < epochs.started; });
}

std::vector<WorldRank> WindowPartners::posted_ahead(WindowId window, WorldRank origin) const {
    return select(by_origin_, window, origin, [](const Epochs& epochs) { return epochs.posted > epochs.started; });
}

std::vector<WorldRank> WindowPartners::incomplete(WindowId window, WorldRank target) const {
    return select(by_target_, window, target, [](const Epochs& epochs) { return epochs.completed < epochs.posted; });
}

}  // namespace commtrail
