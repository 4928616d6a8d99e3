#include "wrappers/call.hpp"

namespace commtrail {

[[gnu::always_inline]] inline bool Call::find_point(Function function, Frame frame) {
    thread_ = Thread::current();
    if (thread_ == nullptr || thread_->in_fortran == function) [[unlikely]]
        return false;
    stream_ = thread_->stream;
    point_ = thread_->sites.point(callee_of(function), frame);
    return point_ != journal::PointId::none;
}

bool Call::enter(Function function, Frame frame) {
    if (!find_point(function, frame)) [[unlikely]]
        return false;
    stream_->enter(point_, clock::now());
    return true;
}

bool Call::enter_poll(Function function, Frame frame) {
    if (!find_point(function, frame)) [[unlikely]]
        return false;
    stream_->begin_poll(point_, clock::now());
    return true;
}

void Call::fruitless(const journal::PollSubject& subject) {
    if (stream_->count_fruitless_poll(clock::now(), subject)) state_ = State::left;
}

void Call::fail() { stream_->put(journal::record::Failed{}); }

void Call::mark_return() {
    stream_->set_time(clock::now());
    state_ = State::returned;
}

void Call::write_leave() {
    if (std::exchange(state_, State::left) == State::returned) return stream_->put(journal::record::LeaveNow{});
    stream_->leave(clock::now());
}

}  // namespace commtrail
