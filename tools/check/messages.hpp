// Finds messages that lack a partner, do not fit their receive or arrive before they leave, and requests that never
// end.
#pragma once

#include "output/matching/matching.hpp"
#include "tools/check/evidence.hpp"
#include "tools/check/races.hpp"
#include "tools/check/types.hpp"
#include "tools/dry_run/unsafe_order.hpp"

namespace commtrail::checking {

/// `from rank 1 with tag 7 on solvers`, with `direction` as its first word.
std::string envelope_label(const Definitions& definitions, std::string_view direction, WorldRank peer, Tag tag,
                           CommId comm);

class MessageCheck final : public MessageSink<MessageCall> {
public:
    MessageCheck(Evidence& evidence, TypeCheck& types, UnsafeOrder& unsafe)
        : evidence_(evidence), types_(types), unsafe_(unsafe) {}

    void matched(const Message<MessageCall>& message) override;
    void settled(const Message<MessageCall>& message) override { unsafe_.settled(message); }
    void probed(const Moment<MessageCall>& probe, const Moment<MessageCall>& sent) override {
        unsafe_.probed(probe, sent);
    }
    void unmatched(const Message<MessageCall>& message) override;
    void cancelled(const Message<MessageCall>& message) override;
    void unfinished(const Message<MessageCall>& message) override;
    uint64_t count() const { return count_; }
    RaceCheck& races() { return races_; }

    /// A receive that was open when its rank ended. MPI may have ended the job because the message was too long.
    struct LastReceive {
        Occurrence posted;
        event::Awaited awaited;
    };
    /// All that the rank had open.
    void ended_in(WorldRank rank, std::vector<LastReceive> receives);
    /// After the matcher has finished.
    void finish();

private:
    bool may_lack_events(const Message<MessageCall>& message) const;
    void report_unmatched_send(const Message<MessageCall>& message);

    struct LastMoments {
        std::vector<LastReceive> receives;
        std::vector<Message<MessageCall>> sends{};
    };

    Evidence& evidence_;
    TypeCheck& types_;
    UnsafeOrder& unsafe_;
    RaceCheck races_{evidence_};
    std::map<WorldRank, LastMoments> last_moments_;
    uint64_t count_ = 0;
};

}  // namespace commtrail::checking
