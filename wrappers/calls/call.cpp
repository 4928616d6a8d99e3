#include "wrappers/calls/call.hpp"

namespace commtrail {

[[gnu::always_inline]] inline bool Call::find_call_site(Function function, const Frame& frame) {
    thread_ = Thread::current();
    if (thread_ == nullptr || thread_->in_fortran == function) [[unlikely]]
        return false;
    stream_ = thread_->stream;
    call_site_ = thread_->sites.call_site(callee_of(function), frame);
    return call_site_ != journal::CallSiteId::none;
}

bool Call::enter(Function function, const Frame& frame) {
    if (!find_call_site(function, frame)) [[unlikely]]
        return false;
    stream_->enter(call_site_, clock::now());
    return true;
}

bool Call::enter_poll(Function function, const Frame& frame) {
    if (!find_call_site(function, frame)) [[unlikely]]
        return false;
    stream_->begin_poll(call_site_, clock::now());
    return true;
}

void Call::fruitless(const journal::PollSubject& subject) {
    const Ticks now = clock::now();
    if (stream_->count_fruitless_poll(now, subject) ||
        (stream_->polls_from_many_sites() &&
         stream_->count_without_site(thread_->sites.without_site(call_site_), now, subject)))
        state_ = State::left;
}

void Call::fail() { stream_->put(journal::record::Failed{}); }

void Call::mark_return() {
    stream_->set_time(clock::now());
    state_ = State::returned;
}

void Call::leave_local() {
    if (state_ != State::entered || thread_->stores_all_calls) return leave();
    state_ = State::left;
    stream_->leave_local(clock::now());
}

void Call::write_leave() {
    if (std::exchange(state_, State::left) == State::returned) return stream_->put(journal::record::LeaveNow{});
    stream_->leave(clock::now());
}

}  // namespace commtrail
