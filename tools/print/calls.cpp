#include "tools/print/calls.hpp"

#include <algorithm>
#include <utility>

#include "output/matching/participants.hpp"
#include "output/stream/calls.hpp"
#include "output/stream/ordered.hpp"

namespace commtrail::listing {
namespace {

WordPair key_of(RequestId request) { return {raw(request)}; }

/// The start and end of a process show in its calls, and the finer totals are for `report`.
bool has_no_line(const Event& event) {
    return std::holds_alternative<event::ProgramBegin>(event.body) ||
           std::holds_alternative<event::ProgramEnd>(event.body) || std::holds_alternative<event::Total>(event.body) ||
           std::holds_alternative<event::SizeTotals>(event.body);
}

/// Gives every event of an MPI call the time of its Enter, so that a merge in time order keeps the call together.
/// The calls of a callback follow the call that made them. An Enter has the call's time in MPI as `busy`. A series of
/// polls lasts longer than that, so its first event is a nameless Value with its length.
class WholeCallReader final : public EventReader {
public:
    WholeCallReader(const FunctionKinds& kinds, std::unique_ptr<EventReader> source, size_t lookahead)
        : kinds_(kinds), source_(std::move(source)), lookahead_(lookahead) {}

    bool read(std::vector<Event>& batch, size_t limit) override {
        batch.clear();
        while (batch.size() < limit) {
            if (next_ < ready_.size() && !awaits_envelope()) {
                batch.push_back(ready_[next_++]);
            } else if (!batch.empty() || !take_more(limit)) {
                break;
            }
        }
        return !batch.empty();
    }

private:
    /// A foreign trace may lack the Leave of a call, and then all the rest would seem to be inside it.
    static constexpr size_t longest_call = 1 << 22;

    struct OpenCall : CallFrame {
        std::vector<Event> own;     ///< What happened in it.
        std::vector<Event> nested;  ///< The lines of its callbacks.
    };

    bool awaits_envelope() {
        const auto* post = std::get_if<event::ReceivePost>(&ready_[next_].body);
        if (post == nullptr || post->comm != CommId::none) return false;
        const auto open = posts_.find(key_of(post->request));
        if (open == posts_.end() || open->second != dropped_ + next_) return false;
        if (source_ && ready_.size() - next_ < lookahead_) return true;
        posts_.erase(open);
        return false;
    }

    bool take_more(size_t limit) {
        if (!source_) return false;
        if (next_ >= ready_.size() - next_) {
            ready_.erase(ready_.begin(), ready_.begin() + static_cast<ptrdiff_t>(next_));
            dropped_ += std::exchange(next_, 0);
        }
        if (!source_->read(input_, limit)) source_.reset();
        for (const Event& event : input_) take(event);
        input_.clear();
        return true;
    }

    void take(const Event& event) {
        const auto* enter = std::get_if<event::Enter>(&event.body);
        const auto* leave = std::get_if<event::Leave>(&event.body);
        if (enter != nullptr && kinds_[enter->region] != FunctionKind::user) {
            calls_.enter(event.time, *enter);
        } else if (leave != nullptr && kinds_[leave->region] != FunctionKind::user) {
            if (!calls_.empty()) emit_call(calls_.leave(event.time, leave->unfinished));
        } else if (calls_.empty() || enter != nullptr || leave != nullptr ||
                   std::holds_alternative<event::CallTotals>(event.body)) {
            emit(event);
        } else {
            calls_.innermost().own.push_back({calls_.innermost().begin, event.body});
        }
        if (!calls_.empty() && calls_.innermost().own.size() + calls_.innermost().nested.size() >= longest_call)
            emit_call(calls_.leave(event.time, true));
    }

    void emit_call(OpenCall& call) {
        if (call.polls == 0) call.busy = call.end - call.begin;
        emit({call.begin, event::Enter(call)});
        if (call.polls > 0)
            emit({call.begin, event::Value{NameId::none, static_cast<int64_t>((call.end - call.begin).value)}});
        for (const Event& event : call.own) emit(event);
        emit({call.begin, event::Leave{call.region, call.unfinished}});
        for (const Event& event : call.nested) emit(event);
        call.own.clear();
        call.nested.clear();
    }

    void emit(const Event& event) {
        if (!calls_.empty()) return calls_.innermost().nested.push_back(event);
        if (const auto* post = std::get_if<event::ReceivePost>(&event.body)) {
            if (post->comm == CommId::none) posts_[key_of(post->request)] = dropped_ + ready_.size();
        } else if (const auto* receive = std::get_if<event::Receive>(&event.body)) {
            if (const auto open = posts_.find(key_of(receive->request)); open != posts_.end()) {
                ready_[open->second - dropped_].body =
                    event::ReceivePost{receive->request, receive->comm, receive->from, receive->tag};
                posts_.erase(open);
            }
        }
        ready_.push_back(event);
    }

    const FunctionKinds& kinds_;
    std::unique_ptr<EventReader> source_;
    size_t lookahead_;
    std::vector<Event> input_;
    CallStack<OpenCall> calls_{kinds_};  ///< MPI calls only.
    std::vector<Event> ready_;           ///< To be read from `next_` on.
    size_t next_ = 0;
    size_t dropped_ = 0;         ///< How many came before the first in `ready_`.
    WordPairMap<size_t> posts_;  ///< The places of posts that lack their envelope.
};

class WholeCalls final : public Trace {
public:
    explicit WholeCalls(Trace& source) : source_(source) {}

    const Definitions& definitions() const override { return source_.definitions(); }
    std::vector<std::string> flaws() const override { return source_.flaws(); }
    std::unique_ptr<EventReader> events(LocationId location) override {
        constexpr size_t events_for_all = 1 << 19;
        const size_t lookahead = std::clamp<size_t>(events_for_all / definitions().locations.size(), 64, 1 << 16);
        return std::make_unique<WholeCallReader>(kinds_, source_.events(location), lookahead);
    }

private:
    Trace& source_;
    FunctionKinds kinds_{source_.definitions()};
};

}  // namespace

void for_each_line(Trace& trace, std::vector<LocationId> locations, const std::function<bool(const Line&)>& visit) {
    const Definitions& definitions = trace.definitions();
    WholeCalls calls(trace);
    OrderedEvents ordered(calls, std::move(locations));
    // The events of a call share one time, so those of no other location come between them.
    Line call;
    std::vector<Event> inside;
    const auto show = [&](const Line& line) {
        if (!visit(line)) ordered.stop();
    };
    ordered.for_each([&](LocationId at, const Event& event) {
        if (const auto* enter = std::get_if<event::Enter>(&event.body)) {
            if (!definitions.regions[enter->region].is_mpi()) return show({Line::Kind::enter, at, event.time, *enter});
            call = {Line::Kind::call, at, event.time, *enter};
            call.end = event.time + enter->busy;
            inside.clear();
        } else if (const auto* leave = std::get_if<event::Leave>(&event.body)) {
            if (call.location != at)
                return show({Line::Kind::leave, at, event.time, {leave->region}, leave->unfinished});
            call.unfinished = leave->unfinished;
            call.events = inside;
            if (call.call.polls > 0) {
                call.end = call.time + Ticks{static_cast<uint64_t>(std::get<event::Value>(inside[0].body).value)};
                call.events = call.events.subspan(1);
            }
            show(call);
            call.location = LocationId::none;
        } else if (call.location == at) {
            inside.push_back(event);
        } else if (const auto* totals = std::get_if<event::CallTotals>(&event.body)) {
            if (totals->region == RegionId::none || totals->calls == 0) return;
            show({.kind = Line::Kind::totals,
                  .location = at,
                  .time = event.time,
                  .call = {totals->region, totals->site, 0, totals->time},
                  .counted = totals->calls,
                  .dropped = totals->dropped});
        } else if (!has_no_line(event)) {
            show({Line::Kind::event, at, event.time, {}, false, {&event, 1}});
        }
    });
}

}  // namespace commtrail::listing
