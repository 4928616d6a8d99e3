// Which ranks a lock or an epoch of a window waits for.
#pragma once

#include "tools/status/tail.hpp"

namespace commtrail {

class WindowPartners {
public:
    WindowPartners(const JournalTrace& trace, const Tails& tails);

    /// The ranks that hold a lock which excludes that of `need`.
    std::vector<WorldRank> holders(const Need& need) const;
    /// The targets of the access epochs of `origin` that have not posted.
    std::vector<WorldRank> unposted(WindowId window, WorldRank origin) const;
    /// The ranks that have posted for an access epoch that `origin` has not begun. In order.
    std::vector<WorldRank> posted_ahead(WindowId window, WorldRank origin) const;
    /// The origins of the exposure epochs of `target` that have not called MPI_Win_complete.
    std::vector<WorldRank> incomplete(WindowId window, WorldRank target) const;

private:
    /// Between one origin and one target.
    struct Epochs {
        uint64_t posted = 0;
        uint64_t started = 0;
        uint64_t completed = 0;
    };
    using Pairs = std::map<std::pair<WindowId, WorldRank>, std::map<WorldRank, Epochs>>;
    struct Holder {
        WorldRank rank;
        bool exclusive;
    };

    /// The partners of `rank` in `pairs` for which `holds(epochs)`. One that has freed the window is left out.
    std::vector<WorldRank> select(const Pairs& pairs, WindowId window, WorldRank rank,
                                  bool (*holds)(const Epochs&)) const;

    Pairs by_origin_;
    Pairs by_target_;
    std::set<std::pair<WindowId, WorldRank>> members_;  ///< That have the window open.
    std::map<WindowId, std::map<Rank, std::vector<Holder>>> locks_;
};

}  // namespace commtrail
