// Finds messages without a partner, requests that never finish, and messages that arrive before they leave.
#pragma once

#include "output/matching/matching.hpp"
#include "tools/check/evidence.hpp"

namespace commtrail::checking {

/// `from rank 1 with tag 7 on solvers`, with `direction` as its first word.
std::string envelope_label(const Definitions& definitions, std::string_view direction, WorldRank peer, Tag tag,
                           CommId comm);

class MessageCheck final : public MessageSink<CallAtSite> {
public:
    explicit MessageCheck(Evidence& evidence) : evidence_(evidence) {}

    void matched(const Message<CallAtSite>& message) override;
    void unmatched(const Message<CallAtSite>& message) override;
    void cancelled(const Message<CallAtSite>& message) override;
    void unfinished(const Message<CallAtSite>& message) override;
    uint64_t count() const { return count_; }

private:
    bool may_lack_events(const Message<CallAtSite>& message) const;

    Evidence& evidence_;
    uint64_t count_ = 0;
};

}  // namespace commtrail::checking
