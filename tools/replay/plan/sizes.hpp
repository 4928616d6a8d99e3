// MPI pairs the messages of one envelope in order, whatever their sizes. Threads may have logged them in another order,
// so sizes disagree only if they do when taken all together.
#pragma once

#include <map>
#include <tuple>

#include "tools/replay/plan/input.hpp"

namespace commtrail::replay {

/// The sizes that one rank is sent and does not receive, and the other way round.
class SizeBalance {
public:
    using Envelope = std::tuple<CommId, WorldRank, Tag>;  ///< The rank is the sender.
    /// Where the input has a send or receive.
    struct Origin {
        CallAtSite call{};
        RequestId request = RequestId::none;
    };

    void add(const Envelope& envelope, Direction direction, Bytes bytes, const Origin& origin);
    bool is_off(const Envelope& envelope) const { return surpluses_.contains(envelope); }
    /// Throws an Error if an envelope has both a send and a receive left over.
    void check(const Input& input, WorldRank receiver) const;

private:
    struct Surplus {
        int64_t sends = 0;  ///< Negative for receives.
        Origin example{};
    };

    std::map<Envelope, std::map<Bytes, Surplus>> surpluses_;
};

}  // namespace commtrail::replay
