// Late senders and late receivers.
#pragma once

#include "output/matching/matching.hpp"
#include "tools/analysis/absences.hpp"
#include "tools/analysis/analysis.hpp"

namespace commtrail::analysis {

class MessageWaits final : public MessageSink<CallRef> {
public:
    MessageWaits(Trace& trace, Analysis& analysis, const Absences& absences, WaitCounter& counter, Ticks start)
        : analysis_(analysis), absences_(absences), counter_(counter), matcher_(trace, *this, start) {}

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
    void await_return(Call& call, WorldRank partner, Ticks ready, Ticks done, WaitKind kind) const;

    Analysis& analysis_;
    const Absences& absences_;
    WaitCounter& counter_;
    MessageMatcher<CallRef> matcher_;
};

}  // namespace commtrail::analysis
