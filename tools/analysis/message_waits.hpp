// Late senders and late receivers.
#pragma once

#include "output/matching/matching.hpp"
#include "tools/analysis/analysis.hpp"

namespace commtrail::analysis {

class MessageWaits final : public MessageSink<CallRef> {
public:
    MessageWaits(Analysis& analysis, WaitCounter& counter, Ticks start)
        : analysis_(analysis), counter_(counter), matcher_(analysis.definitions, *this, start) {}

    void add(const CallRef& call, Ticks time, const event::Send& send);
    void add(const CallRef& call, Ticks time, const event::SendComplete& complete);
    void add(const CallRef& call, Ticks time, const event::ReceivePost& post);
    void add(const CallRef& call, Ticks time, const event::Receive& receive);
    void add(const CallRef& call, Ticks time, const event::Probe& probe);
    void add(const CallRef& call, Ticks time, const event::RequestCancelled& cancel);
    void ended(LocationId location) { matcher_.ended(location); }
    void expect(LocationId location) { matcher_.expect(location); }
    void finish() { matcher_.finish(); }

    void matched(const Message<CallRef>& message) override;
    void settled(const Message<CallRef>& message) override;
    void unmatched(const Message<CallRef>& message) override;
    void cancelled(const Message<CallRef>& message) override;
    void unfinished(const Message<CallRef>& message) override;
    void probed(const Moment<CallRef>& probe, const Moment<CallRef>& sent) override;

private:
    bool in_scope(const Message<CallRef>& message, Ticks time) const;
    void answer_matched_probe(const Message<CallRef>& message);

    Analysis& analysis_;
    WaitCounter& counter_;
    MessageMatcher<CallRef> matcher_;
};

}  // namespace commtrail::analysis
