// The arguments of calls, which a trace has only where they differ from those of the last call from the same site.
#pragma once

#include <vector>

#include "output/matching/participants.hpp"
#include "output/model/arguments.hpp"
#include "output/stream/calls.hpp"

namespace commtrail::checking {

/// A type means something only in a call that moves data in its direction: otherwise it is that of an earlier call.
struct CallArguments {
    static constexpr int8_t unknown_flags = -1;

    NameId send_type = NameId::none;
    NameId receive_type = NameId::none;
    NameId reduction = NameId::none;
    int8_t flags = unknown_flags;  ///< The wildcards of a receive, or the assertion of a fence.

    /// Keeps only what `other` has too.
    void intersect(const CallArguments& other);
};

/// Of one thread.
class SiteArguments {
public:
    /// Ignores the kinds that do not hold for a site.
    void add(CallAtSite call, const event::Argument& argument);
    CallArguments of(CallAtSite call) const {
        if (sites_.empty()) return {};
        const auto found = sites_.find(key(call));
        return found != sites_.end() ? found->second.common : CallArguments{};
    }

private:
    /// A site of the trace may stand for several of the process, such as two calls in one line. Their calls cannot be
    /// told apart, so only what they agree on is known.
    struct Site {
        CallArguments common;
        std::vector<std::pair<int64_t, CallArguments>> variants;
    };

    static WordPair key(CallAtSite call) { return {WordPair::word(call.region, call.site), 0}; }

    WordPairMap<Site> sites_;
};

/// Of the persistent requests of one rank. A start does not tell which request it starts, so only what all requests
/// with a fitting peer and tag agree on is known.
class PersistentArguments {
public:
    void add(const event::Argument& argument);
    /// The rank has requests whose arguments are not recorded.
    void give_up();

    NameId send_type(Rank to, Tag tag) const;
    CallArguments of_receive(Rank from, Tag tag) const;

private:
    static WordPair key(Direction direction, Rank peer, Tag tag) { return {WordPair::word(peer, tag), raw(direction)}; }

    WordPairMap<NameId> types_;
    bool has_given_up_ = false;
};

}  // namespace commtrail::checking
